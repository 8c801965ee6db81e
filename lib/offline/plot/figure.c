/* Laying out a figure, and drawing it. */
#include "offline/plot/figure.h"

#include "offline/plot/font.h"
#include "offline/plot/ticks.h"

/* These lengths are in dots of the font. */
enum {
    MARGIN = 8,
    LINE = FONT_ROWS + 4,
    TICK = 3,
    LABEL_OFFSET = TICK + 3,
    AXIS = LABEL_OFFSET + FONT_CAPITAL_ROWS, /* the ticks and labels below something */
    RIGHT_MARGIN = 20,                       /* holds half of a label */
    BAR_HEIGHT = 9,
    DOTS_ACROSS = 450 /* about as many make the width of the picture */
};

/* These are fractions of the width that is available for the map. A taller map is made narrower,
 * and a thinner strip is stretched. */
static const double TALLEST = 0.8;
static const double THINNEST = 0.2;

static const struct colour INK = {32, 32, 32};
static const struct colour FAINT_INK = {96, 96, 96};

static struct ticks latitude_ticks(const struct figure_layout *layout)
{
    return ticks_choose(TICKS_LATITUDES, (struct range){layout->region.south, layout->region.north},
                        layout->map.height, (struct pen){layout->dot, INK});
}

/* Returns height over width, such that shapes are true at the middle latitude. */
static double aspect_of(struct lonlat_extent region)
{
    const double shrinking = trig_sincos((region.south + region.north) / 2).cos;
    return (region.north - region.south) / ((region.east - region.west) * shrinking);
}

static void fit_map(struct figure_layout *layout, int left)
{
    const double aspect = aspect_of(layout->region);
    const int available = (layout->width - left - RIGHT_MARGIN * layout->dot) / 2 * 2;
    layout->map.height = (int)lrint(available * CLAMP(aspect, THINNEST, TALLEST));
    layout->map.width = (int)lrint(available * CLAMP(TALLEST / aspect, THINNEST, 1));
    layout->map.x = left + (available - layout->map.width) / 2;
}

struct figure_layout figure_lay_out(struct lonlat_extent region, int width, bool has_subtitle)
{
    const int dot = MAX(1, (width + DOTS_ACROSS / 3) / DOTS_ACROSS);
    struct figure_layout layout = {.region = region, .width = width, .dot = dot};

    /* The labels of latitude depend on the map's height, and that a little on their width. */
    fit_map(&layout, 0);
    fit_map(&layout, (MARGIN + LABEL_OFFSET) * dot + latitude_ticks(&layout).widest);
    layout.map.y = (MARGIN + (has_subtitle ? 2 : 1) * LINE + TICK) * dot;

    layout.bar.width = width * 7 / 10;
    layout.bar.height = BAR_HEIGHT * dot;
    layout.bar.x = layout.map.x + (layout.map.width - layout.bar.width) / 2;
    layout.bar.y = layout.map.y + layout.map.height + (AXIS + MARGIN + TICK) * dot;
    layout.height = layout.bar.y + layout.bar.height + (AXIS + MARGIN) * dot;
    return layout;
}

static int line_width(const struct figure_layout *layout)
{
    return (layout->dot + 1) / 3 + (layout->dot == 1);
}

/* Fills an area and a line around it. The line remains as a frame when the area is drawn. */
static void draw_frame(const struct canvas *canvas, const struct figure_layout *layout,
                       struct rectangle area)
{
    const int line = line_width(layout);
    canvas_fill(canvas,
                (struct rectangle){area.x - line, area.y - line, area.width + 2 * line,
                                   area.height + 2 * line},
                INK);
}

static void draw_ticks_below(const struct canvas *canvas, const struct figure_layout *layout,
                             struct rectangle area, enum ticks_kind kind, struct range range)
{
    const struct pen pen = {layout->dot, INK};
    const struct ticks ticks = ticks_choose(kind, range, area.width, pen);
    const int line = line_width(layout);
    const int y = area.y + area.height;
    for (int i = 0; i < ticks.count; i++) {
        const int x = area.x + ticks.items[i].offset;
        const int width = canvas_text_width(pen, ticks.items[i].label);
        canvas_fill(canvas, (struct rectangle){x - line / 2, y, line, TICK * pen.size}, INK);
        canvas_write(canvas, pen, CLAMP(x - width / 2, 0, canvas->width - width),
                     y + LABEL_OFFSET * pen.size, width, ticks.items[i].label);
    }
}

static void draw_latitudes(const struct canvas *canvas, const struct figure_layout *layout)
{
    const struct pen pen = {layout->dot, INK};
    const struct ticks ticks = latitude_ticks(layout);
    const int line = line_width(layout);
    const int tick = TICK * pen.size;
    for (int i = 0; i < ticks.count; i++) {
        const int y = layout->map.y + layout->map.height - 1 - ticks.items[i].offset;
        const int width = canvas_text_width(pen, ticks.items[i].label);
        canvas_fill(canvas, (struct rectangle){layout->map.x - tick, y - line / 2, tick, line},
                    INK);
        canvas_write(canvas, pen, layout->map.x - LABEL_OFFSET * pen.size - width,
                     y - FONT_CAPITAL_ROWS * pen.size / 2, width, ticks.items[i].label);
    }
}

static void draw_map(const struct canvas *canvas, const struct figure *figure)
{
    const struct figure_layout *layout = &figure->layout;
    const struct rectangle map = layout->map;
    draw_frame(canvas, layout, map);
    const double *value = figure->values;
    for (int y = map.y + map.height - 1; y >= map.y; y--) {
        for (int x = map.x; x < map.x + map.width; x++) {
            canvas->pixels[y * canvas->width + x] = palette_colour(&figure->palette, *value++);
        }
    }
    draw_ticks_below(canvas, layout, map, TICKS_LONGITUDES,
                     (struct range){layout->region.west, layout->region.east});
    draw_latitudes(canvas, layout);
}

static void draw_bar(const struct canvas *canvas, const struct figure *figure)
{
    const struct rectangle bar = figure->layout.bar;
    if (!figure->has_values) {
        const struct pen pen = {figure->layout.dot, INK};
        const char *text = "no finite values";
        canvas_write(canvas, pen, bar.x + (bar.width - canvas_text_width(pen, text)) / 2, bar.y,
                     bar.width, text);
        return;
    }

    draw_frame(canvas, &figure->layout, bar);
    for (int i = 0; i < bar.width; i++) {
        const double value = range_value(figure->palette.shown, (double)i / (bar.width - 1));
        canvas_fill(canvas, (struct rectangle){bar.x + i, bar.y, 1, bar.height},
                    palette_colour(&figure->palette, value));
    }
    draw_ticks_below(canvas, &figure->layout, bar, TICKS_VALUES, figure->palette.shown);
}

/* Where a line of `width` pixels begins: centred over the map, as far as the margins allow. */
static int centred(const struct figure_layout *layout, int width)
{
    const int margin = MARGIN * layout->dot;
    const int x = layout->map.x + (layout->map.width - width) / 2;
    return MAX(margin, MIN(x, layout->width - margin - width));
}

static void draw_titles(const struct canvas *canvas, const struct figure *figure)
{
    const struct figure_layout *layout = &figure->layout;
    const struct pen pen = {layout->dot, INK};
    const int margin = MARGIN * pen.size;
    const int available = layout->width - 2 * margin;
    const int units = MIN(canvas_text_width(pen, figure->units), available / 2);

    int x = centred(layout, canvas_text_width(pen, figure->title) + pen.size + units);
    x = canvas_write(canvas, pen, x, margin, available - pen.size - units, figure->title);
    canvas_write(canvas, pen, x, margin, layout->width - margin - x, figure->units);
    if (figure->subtitle != NULL) {
        canvas_write(canvas, (struct pen){pen.size, FAINT_INK},
                     centred(layout, canvas_text_width(pen, figure->subtitle)),
                     margin + LINE * pen.size, available, figure->subtitle);
    }
}

ekman_status figure_draw(const struct figure *figure, struct arena *arena, struct canvas *canvas)
{
    TRY(canvas_create(arena, figure->layout.width, figure->layout.height, canvas));
    draw_titles(canvas, figure);
    draw_map(canvas, figure);
    draw_bar(canvas, figure);
    return EKMAN_OK;
}
