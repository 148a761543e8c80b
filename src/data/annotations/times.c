#include "data/annotations/times.h"

#include <string.h>
#include <time.h>

#define DIGITS "0123456789"

/* Reads +HH, +HHMM or +HH:MM, which is more than every strptime's %z takes. */
static bool read_zone(const char *text, time_t *ahead)
{
    *ahead = 0;
    if (!*text || handful_text_among(text, strlen(text), "z utc"))
        return true;
    struct tm offset = {0};
    const char *rest = strchr("+-", *text) ? strptime(text + 1, "%H", &offset) : NULL;
    if (rest && *rest)
        rest = strptime(rest + (*rest == ':'), "%M", &offset);
    *ahead = (time_t)(*text == '-' ? -60 : 60) * (60 * offset.tm_hour + offset.tm_min);
    return rest && !*rest;
}

const char *handful_time_in_utc(handful_pool *pool, const char *text)
{
    struct tm parts = {0};
    const char *rest = strspn(text, DIGITS) == 4 ? strptime(text, "%Y-%m-%d", &parts) : NULL;
    if (rest && *rest)
        rest = strchr("Tt ", *rest) ? strptime(rest + 1, "%H:%M", &parts) : NULL;
    if (rest && *rest == ':')
        rest = strptime(rest, ":%S", &parts);
    if (!rest)
        return NULL;
    size_t fraction = *rest == '.' ? 1 + strspn(rest + 1, DIGITS) : 0;
    time_t ahead = 0;
    if (fraction == 1 || !read_zone(rest + fraction + (rest[fraction] == ' '), &ahead))
        return NULL;
    while (fraction > 0 && strchr("0.", rest[fraction - 1]))
        fraction--;
    const int day = parts.tm_mday;
    const time_t moment = timegm(&parts) - ahead;
    if (parts.tm_mday != day) /* as for 31 February */
        return NULL;
    char whole[32];
    if (!gmtime_r(&moment, &parts) ||
        strftime(whole, sizeof whole, "%Y-%m-%dT%H:%M:%S", &parts) != 19)
        return NULL;
    return handful_pool_format(pool, "%s%.*s", whole, (int)fraction, rest);
}
