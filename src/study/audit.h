#ifndef HANDFUL_STUDY_AUDIT_H
#define HANDFUL_STUDY_AUDIT_H

#include "base/memory.h"
#include "handful/audit.h"

/* handful_audit without its checks and its file. What `report` points to lives in the arena. */
handful_status handful_study_audit(const handful_data *data, const handful_data *test,
                                   const handful_audit_options *options,
                                   const handful_context *context, handful_arena *arena,
                                   handful_audit_report *report, handful_error *err);

#endif
