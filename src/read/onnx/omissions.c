#include "read/onnx/omissions.h"

size_t offset_in_file(const struct omissions *omissions, size_t offset)
{
    size_t low = 0, high = omissions ? omissions->gap_count : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (omissions->gaps[middle].at <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? offset + omissions->gaps[low - 1].missing : offset;
}
