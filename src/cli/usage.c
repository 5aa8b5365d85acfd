#include "cli/usage.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void usage_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("shaped: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_UNUSABLE);
}
