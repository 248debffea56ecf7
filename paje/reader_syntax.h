/* The syntax of Paje: a file first defines its own events, each with a number and a list of
 * fields, and every other line is one of those events. */
#ifndef PAJE_READER_SYNTAX_H
#define PAJE_READER_SYNTAX_H

#include "paje/reader_feed.h"
#include "paje/reader_token.h"

enum event_kind {
    EVENT_OTHER, /* variables and point events, which a timeline has no place for */
    EVENT_DEFINE_TYPE,
    EVENT_DEFINE_VALUE,
    EVENT_CREATE,
    EVENT_DESTROY,
    EVENT_SET,
    EVENT_PUSH,
    EVENT_POP,
    EVENT_RESET,
    EVENT_START_LINK,
    EVENT_END_LINK,
    EVENT_FOLD, /* our comment before a folded state; its Value is what follows "# fold" */
};

enum event_field {
    EVENT_TIME,
    EVENT_ALIAS,
    EVENT_NAME,
    EVENT_TYPE,
    EVENT_CONTAINER,
    EVENT_VALUE,
    EVENT_ENDPOINT, /* where a link starts or ends */
    EVENT_KEY,
    EVENT_SIZE,
    EVENT_FILE,
    EVENT_LINE,
    EVENT_FIELD_COUNT,
};

struct event_definition {
    enum event_kind kind;
    const char *name;
    unsigned field_count;
    uint8_t places[EVENT_FIELD_COUNT]; /* which word holds each field; 0 if none does */
};

struct syntax {
    struct feed *feed;
    struct map definitions;
    struct event_definition *defining; /* between %EventDef and %EndEventDef */
    char simgrid_version[16];          /* "3.32" if SimGrid wrote the file, else empty */
    bool simgrid_internals;            /* it was run with tracing/smpi/internals */
    bool ours;                         /* Rankline wrote the file */
    bool lost_last_line;
    /* The current event. */
    const struct event_definition *event;
    int64_t time; /* nanoseconds */
    struct token words[MAX_TOKENS];
};

/* False at the end of the file, and when feed->failed. */
bool syntax_next(struct syntax *syntax);
void syntax_free(struct syntax *syntax);

/* Empty if the event has no such field. */
static inline const struct token *syntax_field(const struct syntax *syntax, enum event_field field)
{
    return &syntax->words[syntax->event->places[field]];
}

#endif
