#include "base/room.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/fail.h"

#define USABLE_SHARE 0.75 /* the network and the system need the rest */
#define LARGE_SHARE 0.25  /* a job may hold two or three such arrays */
#define SMALL_BYTES 16e6  /* not worth asking the system about */

/* The rest of the first line that holds `start`; empty if there is none. */
static void read_line(const char *path, const char *start, char rest[PATH_MAX])
{
    char line[PATH_MAX];
    *rest = '\0';
    FILE *file = fopen(path, "r");
    while (file && !*rest && fgets(line, sizeof line, file)) {
        char *end = strchr(line, '\n');
        if (end)
            *end = '\0';
        if (strstr(line, start))
            snprintf(rest, PATH_MAX, "%s", strstr(line, start) + strlen(start));
    }
    if (file)
        fclose(file);
}

/* Containers and Slurm set it on Linux's control group, or on one above it. "max" is no limit. */
static double group_limit(const char *mark, const char *folder, const char *file)
{
    char group[PATH_MAX], path[PATH_MAX + 64], figure[PATH_MAX];
    read_line("/proc/self/cgroup", mark, group);
    double least = INFINITY;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        snprintf(path, sizeof path, "/sys/fs/cgroup%s%s/%s", folder, group, file);
        read_line(path, "", figure);
        const double limit = strtod(figure, NULL);
        least = limit > 0 ? fmin(least, limit) : least;
    }
    return least;
}

static double memory_limit(void)
{
    const double pages = (double)sysconf(_SC_PHYS_PAGES);
    double least = pages > 0 ? pages * (double)sysconf(_SC_PAGESIZE) : INFINITY;
    struct rlimit data;
    if (getrlimit(RLIMIT_DATA, &data) == 0 && data.rlim_cur != RLIM_INFINITY)
        least = fmin(least, (double)data.rlim_cur);
    least = fmin(least, group_limit(":memory:", "/memory", "memory.limit_in_bytes"));
    return fmin(least, group_limit("0::", "", "memory.max"));
}

typedef struct {
    char text[32];
} size_text;

static size_text describe(double bytes)
{
    size_text size;
    const bool large = bytes >= 1e9;
    snprintf(size.text, sizeof size.text, "%.*f %s", large, bytes / (large ? 1e9 : 1e6),
             large ? "GB" : "MB");
    return size;
}

handful_status handful_check_memory(double bytes, const char *what, const char *way_out,
                                    handful_error *err)
{
    const double limit = bytes > SMALL_BYTES ? memory_limit() : INFINITY;
    if (bytes <= USABLE_SHARE * limit)
        return HANDFUL_OK;
    return handful_fail(err, HANDFUL_ERR_MEMORY,
                        "%s need %s of memory, and this process may have %s: %s", what,
                        describe(bytes / USABLE_SHARE).text, describe(limit).text, way_out);
}

void handful_expect_random_reads(const void *mapped, size_t bytes)
{
    const size_t offset = (uintptr_t)mapped % (uintptr_t)sysconf(_SC_PAGESIZE);
    if (handful_check_memory((double)bytes, "", "", NULL) != HANDFUL_OK)
        posix_madvise((char *)mapped - offset, bytes + offset, POSIX_MADV_RANDOM);
}

/* Claims the disk's blocks now: to run out of them later would kill the process. */
static int reserve(int file, size_t bytes)
{
#ifdef __APPLE__
    return ftruncate(file, (off_t)bytes) == 0 ? 0 : errno;
#else
    return posix_fallocate(file, 0, (off_t)bytes);
#endif
}

static handful_status spill(handful_arena *arena, size_t bytes, const char *what, void **items,
                            handful_error *err)
{
    /* Not /tmp, which is often memory itself. */
    const char *named = getenv("TMPDIR"), *folder = named && *named ? named : "/var/tmp";
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/handful-XXXXXX", folder);
    const int file = mkstemp(path);
    int cause = file < 0 || unlink(path) != 0 ? errno : reserve(file, bytes);
    void *mapping =
        cause ? MAP_FAILED : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    cause = cause ? cause : errno;
    if (file >= 0)
        close(file);
    if (mapping == MAP_FAILED)
        return handful_fail(err, HANDFUL_ERR_MEMORY,
                            "not enough memory for %s (%s), nor room in %s (%s): set TMPDIR "
                            "to a disk with room",
                            what, describe((double)bytes).text, folder, strerror(cause));
    handful_expect_random_reads(mapping, bytes);
    *items = handful_arena_adopt(arena, mapping, bytes);
    return *items ? HANDFUL_OK : handful_fail_memory(err, what);
}

handful_status handful_arena_alloc_among(size_t processes, handful_arena *arena, size_t count,
                                         size_t size, const char *what, void **items,
                                         handful_error *err)
{
    const double bytes = (double)count * (double)size;
    if (bytes > SMALL_BYTES && bytes < (double)PTRDIFF_MAX &&
        bytes * (double)processes > LARGE_SHARE * memory_limit())
        return spill(arena, count * size, what, items, err);
    *items = handful_arena_alloc(arena, count, size);
    return *items ? HANDFUL_OK : handful_fail_memory(err, what);
}
