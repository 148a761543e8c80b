/** All of Handful's public API. docs/commands.md has an example. */
#ifndef HANDFUL_H
#define HANDFUL_H

#include "handful/active.h"
#include "handful/arrays.h"
#include "handful/audit.h"
#include "handful/cache.h"
#include "handful/compare.h"
#include "handful/context.h"
#include "handful/data.h"
#include "handful/embed.h"
#include "handful/gap.h"
#include "handful/info.h"
#include "handful/label.h"
#include "handful/matrix.h"
#include "handful/methods.h"
#include "handful/plan.h"
#include "handful/predict.h"
#include "handful/project.h"
#include "handful/ranks.h"
#include "handful/recipe.h"
#include "handful/report.h"
#include "handful/select.h"
#include "handful/simulate.h"
#include "handful/status.h"
#include "handful/train.h"
#include "handful/training.h"
#include "handful/tsne.h"

#endif
