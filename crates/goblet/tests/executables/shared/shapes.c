#include "shapes.h"

double area(const shape_t *shape) {
    return shape->width * shape->depth + shape->low + shape->high + shape->shade + shape->name[1];
}

form_t other(form_t form) {
    return form == ROUND ? SQUARE : ROUND;
}
