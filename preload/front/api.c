/* The functions that rankline.h, rankline.f90 and rankline.py look up by name. */
#define RANKLINE_IMPLEMENTATION
#include "preload/front/front.h"
#include "rankline.h"

#pragma GCC visibility push(default)
void rankline_iteration_in(void);
void rankline_iteration_out(void);
void rankline_region_in(const char *name);
void rankline_region_out(void);
void rankline_category(const char *name);
void rankline_migrate(void);
void rankline_visit_in(struct rankline_visit *visit);
void rankline_visit_out(struct rankline_visit *visit);
#pragma GCC visibility pop

static void annotate(enum mark_kind kind, const char *text)
{
    if (backend_hooks())
        backend_hooks()->annotate(kind, text);
    else
        front_annotated_early = true;
}

void rankline_iteration_in(void)
{
    annotate(MARK_ITERATION_IN, NULL);
}

void rankline_iteration_out(void)
{
    annotate(MARK_ITERATION_OUT, NULL);
}

void rankline_region_in(const char *name)
{
    annotate(MARK_REGION_IN, name && *name ? name : "unnamed");
}

void rankline_region_out(void)
{
    annotate(MARK_REGION_OUT, NULL);
}

void rankline_category(const char *name)
{
    annotate(MARK_CATEGORY, name ? name : "");
}

void rankline_migrate(void)
{
    annotate(MARK_MIGRATE, NULL);
}

void rankline_visit_in(struct rankline_visit *visit)
{
    if (backend_hooks())
        backend_hooks()->visit_in(visit);
}

void rankline_visit_out(struct rankline_visit *visit)
{
    if (backend_hooks())
        backend_hooks()->visit_out(visit);
}
