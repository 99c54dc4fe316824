#include "mark.h"

enum { INNER_LINE = __LINE__ + 1 };
INLINE void inner(int call_line, int outer_call_line) {
    MARK("inner");
    mark("inner_declared", INNER_LINE);
    mark("inner_called", call_line);
    mark("middle_called", outer_call_line);
    marks = marks + 1;
}
