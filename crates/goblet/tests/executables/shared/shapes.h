#include <stdbool.h>
#include <stdint.h>

#define SIDES 4
#define RATIO 1.5
#define TITLE "sh\303\244pes"

typedef enum { ROUND = 3, SQUARE = -7 } form_t;

typedef struct {
    uint8_t shade;
    int16_t depth;
    form_t form;
    float width;
    unsigned low : 3;
    signed high : 11;
    bool is_seen;
    char name[8];
    const char *label;
} shape_t;

double area(const shape_t *shape);
form_t other(form_t form);
