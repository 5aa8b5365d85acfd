#include "read/option_memory.h"

#include <ctype.h>
#include <math.h>

/* 0 for none. A card that is sold as 24 GB has 24 GiB, so every spelling is a power of 1024. */
static double unit_size(struct text unit)
{
    static const char prefixes[] = "KMGT";
    const char *prefix =
        unit.length ? memchr(prefixes, toupper((unsigned char)*unit.bytes), sizeof prefixes - 1) : NULL;
    struct text rest = prefix ? (struct text){unit.bytes + 1, unit.length - 1} : unit;
    if (prefix && rest.length && tolower((unsigned char)*rest.bytes) == 'i')
        rest = (struct text){rest.bytes + 1, rest.length - 1};
    if (rest.length > 1 || (rest.length && tolower((unsigned char)*rest.bytes) != 'b'))
        return 0;
    return prefix ? pow(1024, (double)(prefix - prefixes + 1)) : 1;
}

int64_t read_byte_size(struct guard *guard, struct text spelling)
{
    const double largest = 9007199254740992.0;
    double digits = 0, divisor = 1;
    bool has_point = false;
    size_t at = 0;
    for (; at < spelling.length; at++) {
        char c = spelling.bytes[at];
        if (isdigit((unsigned char)c)) {
            digits = 10 * digits + (c - '0');
            divisor *= has_point ? 10 : 1;
        } else if (c == '.' && !has_point) {
            has_point = true;
        } else {
            break;
        }
    }
    double bytes = digits * unit_size(text_trim((struct text){spelling.bytes + at, spelling.length - at})) / divisor;
    if (!(bytes >= 1 && bytes < largest))
        guard_refuse(guard, SHAPED_UNREADABLE,
                     "fit: `%.*s` is not a size such as 24G, 512M or a number of bytes, from 1 byte to below 8192T",
                     TEXT_ARGS(spelling));
    return (int64_t)bytes;
}
