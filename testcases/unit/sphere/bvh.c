/* Searches in a tree, against looking at every box. */
#include "sphere/bvh.h"
#include "support/shapes.h"

static const int COUNTS[] = {0, 1, 2, 9, 100, 3000};

/* Some points are crowded, and some are the same. */
static vector *random_points(int count)
{
    vector *points = NEW(vector, count);
    for (int i = 0; i < count; i++) {
        points[i] = random_point();
        if (i > 0 && random_chance(0.4)) {
            const vector other = points[random_below(i)];
            points[i] = random_chance(0.5) ? other : shape_point_near(other, 1e-5, i);
        }
    }
    return points;
}

static void assert_finds(struct bvh_search *search, const struct bbox *boxes, int count,
                         struct bbox wanted)
{
    MUST(bvh_find(search, &wanted));
    uint8_t *times_found = NEW(uint8_t, count);
    for (size_t i = 0; i < search->found.count; i++) {
        times_found[search->found.items[i]]++;
    }
    int wrong = 0;
    for (int id = 0; id < count; id++) {
        wrong += times_found[id] != bbox_intersects(&boxes[id], &wanted);
    }
    CU_ASSERT_EQUAL(wrong, 0);
}

static void a_search_finds_each_box_that_meets_it_once(void)
{
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++) {
        const vector *points = random_points(COUNTS[i]);
        struct bbox *boxes = NEW(struct bbox, COUNTS[i]);
        for (int id = 0; id < COUNTS[i]; id++) {
            boxes[id] = id % 10 == 1 ? BBOX_EMPTY
                                     : bbox_around(points[id], pow(10, random_between(-4, -0.5)));
        }
        struct bvh bvh;
        MUST(bvh_build(test_arena, boxes, COUNTS[i], &bvh));

        /* Mostly small steps, so that searches are answered from what the last one fetched. */
        struct bvh_search search = {.bvh = &bvh, .scratch = test_arena};
        vector point = random_point();
        for (int step = 0; step < 500; step++) {
            point = random_chance(0.1) ? random_point() : shape_point_near(point, 0.02, 0);
            const double radius = random_chance(0.05) ? 2 : random_between(0, 0.05);
            assert_finds(&search, boxes, COUNTS[i], bbox_around(point, radius));
        }
    }
}

/* Boxes along a path make runs, and a focus may or may not hold the searches that follow it. */
static void a_focus_changes_nothing_that_is_found(void)
{
    enum {
        COUNT = 3000
    };
    struct bbox *boxes = NEW(struct bbox, COUNT);
    vector point = random_point();
    for (int id = 0; id < COUNT; id++) {
        point = shape_point_near(point, 0.03, random_between(0, 3));
        boxes[id] =
            random_chance(0.05) ? BBOX_EMPTY : bbox_around(point, random_between(0.01, 0.05));
    }
    struct bvh bvh;
    MUST(bvh_build(test_arena, boxes, COUNT, &bvh));

    struct bvh_search search = {.bvh = &bvh, .scratch = test_arena};
    int focused = 0;
    for (int round = 0; round < 100; round++) {
        const struct bbox *box = &boxes[random_below(COUNT)];
        point = vector_unit((vector){box->low[0], box->low[1], box->low[2]});
        focused += bvh_focus(&search, bbox_around(point, random_between(0, 0.3)));
        for (int step = 0; step < 8; step++) {
            const vector near = shape_point_near(point, random_between(0, 0.3), step);
            assert_finds(&search, boxes, COUNT, bbox_around(near, random_between(0, 0.1)));
        }
    }
    CU_ASSERT(focused > 20);
}

static int nearest_of_all(const vector *points, const int64_t *precedence, int count, vector point)
{
    int nearest = -1;
    float least = INFINITY;
    for (int id = 0; id < count; id++) {
        const float separation = vector_separation(points[id], point);
        if (nearest < 0 || separation < least ||
            (separation == least && precedence[id] < precedence[nearest])) {
            nearest = id;
            least = separation;
        }
    }
    return nearest;
}

static void the_nearest_point_is_found_and_ties_go_by_precedence(void)
{
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++) {
        const int count = COUNTS[i];
        const vector *points = random_points(count);
        const int *order = random_order(count);
        struct bbox *boxes = NEW(struct bbox, count);
        int64_t *precedence = NEW(int64_t, count);
        for (int id = 0; id < count; id++) {
            boxes[id] = bbox_around(points[id], 0);
            precedence[id] = order[id];
        }
        struct bvh bvh;
        MUST(bvh_build(test_arena, boxes, count, &bvh));

        for (int query = 0; query < 400; query++) {
            const vector point = query < count / 20 ? points[query] : random_point();
            CU_ASSERT_EQUAL(bvh_nearest(&bvh, points, precedence, point),
                            nearest_of_all(points, precedence, count, point));
        }
    }
}

const struct test TESTS[] = {
    TEST(a_search_finds_each_box_that_meets_it_once),
    TEST(a_focus_changes_nothing_that_is_found),
    TEST(the_nearest_point_is_found_and_ties_go_by_precedence),
    {0},
};
