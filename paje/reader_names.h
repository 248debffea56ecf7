/* What the aliases and names of a Paje file stand for: types, values, containers and call sites.
 * Each function reads the current event, and refuses the file if that names something unknown. */
#ifndef PAJE_READER_NAMES_H
#define PAJE_READER_NAMES_H

#include "paje/reader_contents.h"

struct entity_type {
    bool host;
    enum marks marks;
    struct map values;  /* by alias or name, to an index into the meanings */
    struct map waiting; /* for links_add() */
};

struct container {
    char *name;
    const char *host;
    int64_t created;
    bool destroyed;
    struct track *track; /* NULL unless it is a rank, or has had a state or a link */
};

struct names {
    struct contents *contents;
    struct syntax *syntax;
    /* By alias, and by name where no alias is the same. */
    struct map types, containers;
    ARRAY(struct entity_type *) all_types;
    ARRAY(struct container *) all_containers;
    struct map ranked_tracks; /* by rank and thread number */
    struct map sites;         /* by file and line */
};

void names_start(struct names *names, struct contents *contents, struct syntax *syntax);
void names_define_type(struct names *names);
void names_define_value(struct names *names);
void names_create_container(struct names *names);

struct container *names_container(const struct names *names, enum event_field field);
/* The container, which then has a track, and the type of a state or a link. */
bool names_place(struct names *names, enum event_field which, struct container **container,
                 struct entity_type **type);
/* Of the event's value, which need not have been defined. */
uint32_t names_meaning(struct names *names, struct entity_type *type);
uint32_t names_site(struct names *names);
void names_free(struct names *names);

#endif
