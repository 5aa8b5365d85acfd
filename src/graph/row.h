/* What the table rows of ops and of block types are made of: their attributes and their ports. */
#ifndef SHAPED_GRAPH_ROW_H
#define SHAPED_GRAPH_ROW_H

#include "memory/use.h"
#include "shape/dtype.h"

/* A macro writes an entry of a table with this, since clang-format takes bare braces there for a block of code. */
/* clang-format off */
#define ROW(...) {__VA_ARGS__}
/* clang-format on */

/* A list type takes a lone item as a list of one. Number types take a number spelt as a string, and booleans. */
enum __attribute__((packed)) attr_type {
    ATTR_ANY, /* the rule checks it */
    ATTR_INT,
    ATTR_INTS,
    ATTR_DIM,
    ATTR_DIMS, /* integers or dimension expressions */
    ATTR_BOOL, /* or an integer */
    ATTR_REAL,
    ATTR_REALS, /* also "inf", "-inf" and "nan" */
    ATTR_STRING,
    ATTR_STRINGS,
    ATTR_DTYPE, /* a name, or ONNX's code */
    ATTR_TENSOR,
    ATTR_GRAPH,
    /* The reader or the rule checks these as it takes them apart. */
    ATTR_INTS_OR_WORD,  /* the words are its `choices` */
    ATTR_INTS_OR_NULLS, /* an item may be null */
    ATTR_MARGINS,       /* an item is an integer, or [before, after] */
    ATTR_SHAPE,         /* integers, or expressions over the inputs' symbols */
    ATTR_PATTERNS,      /* a shape for each input, which may name its sizes */
    ATTR_TEMPLATES,     /* tensors whose shapes use those names */
    ATTR_TENSORS,
    ATTR_BLOCK,
    ATTR_BLOCKS,
};

struct attr_range {
    int64_t least, most;
};

/* An attribute of an op, or an option of a block. */
struct attr_def {
    const char *name;
    enum attr_type type;
    const struct attr_value *fallback; /* the default, if it is one value: see DEFAULT */
    const char *otherwise;             /* or else the default in words, such as "all", which the rule works out */
    const struct attr_range *range;    /* of an integer, or of each in a list; an expression is left to the rule */
    const char *choices;               /* of a string: "constant|reflect|edge" */
    const char *aliases;               /* "axis|dim" */
    const char *summary;               /* one line, for the reference and for editors */
    const char *means;                 /* in a dialect of blocks: the options that get its value, as "scale|center" */
    bool required;
    bool per_axis;        /* of a block: one value for all the spatial axes, or a list with one for each */
    bool ignored;         /* it changes no shape, so any value passes; `type` is what an editor should offer */
    uint8_t since, until; /* the opsets that have it: `since` on, and before `until`; 0 is no bound */
    bool lenient; /* a word outside `choices`, or a code of no dtype, passes the check and is left to the rule */
};

#define ATTRS(...) .attrs = ((const struct attr_def[]){__VA_ARGS__, {0}})
/* An integer, or an `enum dtype`. */
#define DEFAULT(number) .fallback = (&(const struct attr_value){.integer = (number), .kind = VALUE_INT})
#define DEFAULT_BOOL(truth) .fallback = (&(const struct attr_value){.integer = (truth), .kind = VALUE_BOOL})
#define DEFAULT_REAL(number) .fallback = (&(const struct attr_value){.real = (number), .kind = VALUE_REAL})
#define DEFAULT_WORD(word) .fallback = (&(const struct attr_value){.string = {word, sizeof(word) - 1}, VALUE_STRING})
#define BETWEEN(least, most) .range = (&(const struct attr_range){least, most})
#define AT_LEAST(least) BETWEEN(least, INT64_MAX)

enum port_flags {
    PORT_OPTIONAL = 1,
    PORT_VARIADIC = 2,  /* the last port: one or more, or with PORT_OPTIONAL any number */
    PORT_SAME = 4,      /* all inputs with this flag have one dtype */
    PORT_SAME_2 = 8,    /* a second such group */
    PORT_SEQUENCE = 16, /* takes a sequence in place of a tensor */
    PORT_ANY_KIND = 32, /* takes a tensor, a sequence, an optional or a map */
    PORT_ANY_RANK = 64, /* the rule copes with an unknown rank here */
    PORT_EMPTY = 128,   /* takes the rank-0 empty array, which elsewhere would pass for a scalar */
};

struct input_def {
    const char *name;
    dtype_set types; /* 0 for any */
    uint8_t flags;
    uint8_t since;                 /* the first opset that has this optional input */
    uint8_t least_rank, most_rank; /* see RANKS; 0 for `most_rank` takes any */
    bool takes_images;             /* a batch of them, which earns a hint if the batch axis is missing */
};

#define RANKS(least, most) .least_rank = (least), .most_rank = (most)

struct output_def {
    const char *name;
    enum dtype dtype; /* DTYPE_UNKNOWN takes that of input `like` */
    uint8_t flags;    /* PORT_OPTIONAL and PORT_VARIADIC, for the reference; a node may always name fewer */
    uint8_t like;
};

#define INPUTS(...) .inputs = ((const struct input_def[]){__VA_ARGS__, {0}})
#define OUTPUTS(...) .outputs = ((const struct output_def[]){__VA_ARGS__, {0}})

#endif
