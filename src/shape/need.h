/* What a failed check would have been content with. A rule states its needs after it records a fault, and advice/ turns
 * them into edits of the request, which are tried before any is offered. So a need may be a guess. */
#ifndef SHAPED_SHAPE_NEED_H
#define SHAPED_SHAPE_NEED_H

#include "shape/rule.h"

enum need_kind {
    NEED_SIZE,         /* `axis` of `tensor` is `size` */
    NEED_SHAPE,        /* `tensor` has the shape `dims` */
    NEED_RANK,         /* `tensor` has from `least_rank` to `rank` axes */
    NEED_DTYPE,        /* `tensor` has one of `dtypes` */
    NEED_ONE_INPUT,    /* the step gets only one of its inputs */
    NEED_AXIS,         /* the axis `given` is one of `rank` axes */
    NEED_DIVISOR,      /* the number `given` divides `size`, which may be that of `axis` of `tensor` */
    NEED_NUMBER,       /* the number `given` is `size`; a negative `axis` is its place from the end of its list */
    NEED_LENGTH,       /* the list in the option `word` has `rank` entries */
    NEED_OPTION,       /* the option `word` has the JSON `value`, or is left out if that is empty */
    NEED_WORD,         /* the string `word` is `value` */
    NEED_KNOWN_OPTION, /* the step has no option `word` */
};

/* A need with this much doubt is tried only after every edit that has some reason. */
enum { DOUBT_OF_GUESS = 400 };

struct need {
    enum need_kind kind;
    struct tensor tensor;
    int axis, least_rank, rank;
    dim given, size;
    const dim *dims;
    dtype_set dtypes;
    struct text word, value;
    int doubt;               /* from 0 up: of two needs that both work, the one with less is offered */
    const struct need *next; /* the one that was stated before it */
};

/* Each adds a need to the rule's fault, and is false. */
bool rule_need(struct rule *rule, struct need need);
bool need_size(struct rule *rule, const struct tensor *x, int axis, dim size);
bool need_shape(struct rule *rule, const struct tensor *x, const dim *dims, int rank);
bool need_rank(struct rule *rule, const struct tensor *x, int least, int most);
bool need_dtype(struct rule *rule, const struct tensor *x, dtype_set dtypes);
/* The numbers in these three are in the step's options, or in the constants that it reads. */
bool need_axis(struct rule *rule, int64_t given, int rank);
bool need_divisor(struct rule *rule, dim given, dim size);
bool need_number(struct rule *rule, dim given, dim size);
/* The value is JSON, in rule_format's format; "" leaves the option out. */
bool need_option(struct rule *rule, const char *option, const char *format, ...);
bool need_length(struct rule *rule, const char *option, int count);
bool need_word(struct rule *rule, struct text word, struct text value);

/* Adds doubt to the need that was stated last. */
bool need_doubt(struct rule *rule, int doubt);

#endif
