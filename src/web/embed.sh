#!/bin/sh
# Prints the C source of `playground_assets`. Each argument is URL_PATH=FILE; the assembler reads the files.
set -eu

content_type() {
    case $1 in
    *.html) echo 'text/html; charset=utf-8' ;;
    *.js) echo 'text/javascript; charset=utf-8' ;;
    *.css) echo 'text/css; charset=utf-8' ;;
    *.txt) echo 'text/plain; charset=utf-8' ;;
    *.svg) echo 'image/svg+xml' ;;
    *.json) echo 'application/json' ;;
    *) echo 'application/octet-stream' ;;
    esac
}

echo '#include "web/playground.h"'
rows=
count=0
for pair; do
    file=${pair#*=}
    symbol=playground_asset_$((count += 1))
    size=$(wc -c <"$file")
    printf '__asm__(".pushsection .rodata; .globl %s; %s: .incbin \\"%s\\"; .popsection");\n' "$symbol" "$symbol" "$file"
    printf 'extern const char %s[];\n' "$symbol"
    rows="$rows    {\"${pair%%=*}\", \"$(content_type "$file")\", $symbol, $size},
"
done
printf 'const struct asset playground_assets[] = {\n%s    {0},\n};\n' "$rows"
