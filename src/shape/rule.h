/* What a shape rule works with, and how it reports a fault. shape/require.h has the usual checks.
 *
 * A rule returns false once it has recorded a fault, and callers pass that on. A check that symbols may or may not meet
 * succeeds and records a constraint. Axes may be negative. A rule fills the rank, dims and contents of its result and
 * leaves the dtype to its caller. Unless it says otherwise, its operands have known ranks. */
#ifndef SHAPED_SHAPE_RULE_H
#define SHAPED_SHAPE_RULE_H

#include <stdarg.h>

#include "dim/constraint.h"
#include "shape/tensor.h"

enum fault_code {
    FAULT_NONE,
    FAULT_DIM,
    FAULT_RANK,
    FAULT_DTYPE,
    FAULT_SIZE,
    FAULT_ATTRIBUTE,
    FAULT_ARITY,
    FAULT_UNDEFINED,
    FAULT_DUPLICATE,
    FAULT_CYCLE,
    FAULT_UNSATISFIABLE,
    FAULT_RAISED,
    FAULT_UNTRACED,
    FAULT_UNKNOWN_OP,
    FAULT_UNKNOWN_BLOCK,
    FAULT_UNPROVED,
    FAULT_OUT_OF_MEMORY,
    /* Warnings only. */
    FAULT_UNCHECKED,
    FAULT_STALE,
    FAULT_NONCONFORMING,
    FAULT_LOSS_BROADCAST,
    FAULT_FROZEN_SIZE,
    FAULT_WRONG_LAYOUT,
};

/* As the API spells it: "dim_mismatch". */
const char *fault_code_name(enum fault_code code);

enum { MAX_SUSPECTS = 4, EVERY_AXIS = INT32_MAX };

/* A size that took part in a clash. */
struct suspect {
    struct tensor tensor;
    int axis; /* from 0, or EVERY_AXIS when the element count clashes */
    const void
        *shape_address; /* tells whose shape it shared: its own dims are a copy, since a rule's may be on the stack */
};

struct fault {
    enum fault_code code;
    struct text message, hint;
    struct text inner_pointer; /* from the node to the faulty one inside it: "/attrs/body/nodes/3" */
    struct text option;        /* the option or attribute that the message is about, as the request spells it */
    struct text field;         /* from the step to that option: "/config/units" */
    struct suspect suspects[MAX_SUSPECTS];
    int suspect_count;
    struct need *needs; /* shape/need.h */
    bool hint_is_note;  /* the hint informs, and advises no edit that a trial could refute */
    bool against_row;   /* the node does not fit its op's row, so its rule was never called */
};

struct rule {
    struct arena *arena;
    struct dim_scope *scope;
    struct text op; /* starts each message */
    bool counts_flops;
    bool lost_size;              /* the current node left open a value that the sizes decide, so it gets a warning */
    struct image_reading window; /* of the first that the current node slid over an image */
    dim flops;                   /* of the current node */
    struct fault fault;
    struct forks *forks; /* shape/fork.h; NULL leaves every fork open */
    /* Gives the user's word for an option, for %O. NULL leaves it as it is. */
    struct text (*spell_option)(const void *speller, const char *option);
    const void *speller;
    struct text first_option; /* the first %O of the message that is being worded */
};

/* The format takes %s, %d (int), %z (size_t), %L (int64_t), %g (double) and %%, and these:
 *   %D  dim                    %S  const dim *, then int: a list        %t  struct text
 *   %T  const struct tensor *: name and shape     %N  a tensor's name alone     %Y  enum dtype     %E  dtype_set
 *   %O  const char *: an option's name. The first in a fault's message is the option that the fault is about */
struct text rule_format(struct rule *rule, const char *format, ...);
/* rule_format, with "PREFIX: " in front unless the prefix is empty. */
struct text rule_vformat(struct rule *rule, struct text prefix, const char *format, va_list *arguments);
/* Records "OP: message" as the fault. */
void rule_record_fault(struct rule *rule, enum fault_code code, const char *format, ...);
/* Records the fault and is false, for `return rule_fail(...)`. */
#define rule_fail(...) (rule_record_fault(__VA_ARGS__), false)
/* After a failure: gives the evident fix. If edits are tried for the error, the one that works takes its place, and if
 * none works it is dropped. Always false. */
bool rule_hint(struct rule *rule, const char *format, ...);
/* rule_hint for what is worth knowing even if no edit works, such as a list of the options. */
bool rule_note(struct rule *rule, const char *format, ...);
/* After a failure: names a size whose origin the error should give. Always false. */
bool rule_suspect(struct rule *rule, const struct tensor *tensor, int axis);
/* Drops the fault, for a caller that tries something else. */
void rule_clear_fault(struct rule *rule);

/* A list that a node may leave out, and then it is not `given`. */
struct int_list {
    const int64_t *items;
    size_t count;
    bool given;
};

struct dim_list {
    const dim *items;
    size_t count;
    bool given;
};

/* The `dims, count` arguments of a literal list: require_shape(rule, bias, DIMS(filters)). */
#define DIMS(...) (const dim[]){__VA_ARGS__}, (int)(sizeof((const dim[]){__VA_ARGS__}) / sizeof(dim))

#endif
