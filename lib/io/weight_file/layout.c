/* The layouts of weight files, and identifying the layout and the method of a file. */
#include <string.h>

#include "io/weight_file/weight_file.h"

const struct weight_layout WEIGHT_LAYOUTS[3] = {
    {"ESMF",
     {"n_s", {"col", "row"}, "S", NULL},
     {{"n_a", "nv_a", "src_grid_rank", "src_grid_dims", "xc_a", "yc_a", "xv_a", "yv_a", "mask_a",
       "area_a", "frac_a"},
      {"n_b", "nv_b", "dst_grid_rank", "dst_grid_dims", "xc_b", "yc_b", "xv_b", "yv_b", "mask_b",
       "area_b", "frac_b"}}},
    {"SCRIP",
     {"num_links", {"src_address", "dst_address"}, "remap_matrix", "num_wgts"},
     {{"src_grid_size", "src_grid_corners", "src_grid_rank", "src_grid_dims", "src_grid_center_lon",
       "src_grid_center_lat", "src_grid_corner_lon", "src_grid_corner_lat", "src_grid_imask",
       "src_grid_area", "src_grid_frac"},
      {"dst_grid_size", "dst_grid_corners", "dst_grid_rank", "dst_grid_dims", "dst_grid_center_lon",
       "dst_grid_center_lat", "dst_grid_corner_lon", "dst_grid_corner_lat", "dst_grid_imask",
       "dst_grid_area", "dst_grid_frac"}}},
    {"XIOS",
     {"n_weight", {"src_idx", "dst_idx"}, "weight", NULL},
     {{.size = "n_src"}, {.size = "n_dst"}}},
};

const struct link_names WEIGHT_OWN_LINKS = {
    "ekman_links", {"ekman_link_source", "ekman_link_target"}, "ekman_link_terms", "ekman_terms"};
const struct link_names WEIGHT_OWN_GRADIENTS = {"ekman_neighbours",
                                                {"ekman_neighbour", "ekman_neighbour_of"},
                                                "ekman_neighbour_terms",
                                                "ekman_fit_terms"};
const char WEIGHT_OWN_DUPLICATES[] = "ekman_target_is_duplicate";

ekman_status weight_layout_find(struct fault *fault, const char *name,
                                const struct weight_layout **layout)
{
    TRY(REQUIRE(fault, name));
    for (size_t i = 0; i < COUNT_OF(WEIGHT_LAYOUTS); i++) {
        if (WEIGHT_LAYOUTS[i].sides[0].dims != NULL &&
            text_is_one_of(name, WEIGHT_LAYOUTS[i].name)) {
            *layout = &WEIGHT_LAYOUTS[i];
            return EKMAN_OK;
        }
    }
    return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                "the layout of weights must be esmf or scrip, not '%s'", name);
}

/* Reads other tools' labels. ESMF's map_method calls all interpolation bilinear, so it is last. */
static void guess_method(struct weight_file *file)
{
    static const char *const LABELS[] = {"ESMF_regrid_method", "regrid_method", "map_method"};
    static const struct {
        const char *word;
        const char *method;
        bool may_be_negative;
    } WORDS[] = {{"largest area", "dominant", false},
                 {"second", "conservative", true},
                 {"conserv", "conservative", false},
                 {"nearest n", "nearest", false},
                 {"nearest s", "nearest", false},
                 {"nearest_s", "nearest", false},
                 {"bilinear", "bilinear", false},
                 {"distance", "idw", false},
                 {"gauss", "idw", false},
                 {"patch", "bicubic", true},
                 {"bicubic", "bicubic", true}};

    for (size_t i = 0; i < COUNT_OF(LABELS) && file->method == NULL; i++) {
        const char *label = attributes_text(dataset_attributes(file->dataset), LABELS[i]);
        for (size_t w = 0; label != NULL && w < COUNT_OF(WORDS) && file->method == NULL; w++) {
            if (strcasestr(label, WORDS[w].word) != NULL) {
                const bool averages = strcasestr(label, "weighted") != NULL;
                file->method = method_named(averages ? "idw" : WORDS[w].method);
                file->may_be_negative = WORDS[w].may_be_negative;
            }
        }
    }
}

static ekman_status identify_own(struct weight_file *file)
{
    const attribute_list *attributes = dataset_attributes(file->dataset);
    const double version = attributes_number(attributes, "ekman_weight_format", 0);
    if (version > WEIGHT_FILE_VERSION) {
        return FAIL(&file->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                    "its format is version %g, from a newer Ekman; this one reads up to %d",
                    version, WEIGHT_FILE_VERSION);
    }
    file->is_own = version > 0;
    file->method = file->is_own ? method_named(attributes_text(attributes, "ekman_method")) : NULL;
    file->may_be_negative = file->method != NULL && file->method->form != LINKS_PLAIN;
    return EKMAN_OK;
}

static ekman_status identify(struct weight_file *file)
{
    const struct dataset *dataset = file->dataset;
    struct fault *fault = &dataset->runtime->fault;
    const struct variable *weights = NULL;
    for (size_t i = 0; i < COUNT_OF(WEIGHT_LAYOUTS) && weights == NULL; i++) {
        file->layout = &WEIGHT_LAYOUTS[i];
        if (dataset_variable(dataset, NULL, file->layout->links.indices[WEIGHT_SOURCE]) != NULL) {
            weights = dataset_variable(dataset, NULL, file->layout->links.weights);
        }
    }
    if (weights == NULL || weights->rank < 1) {
        return FAIL(
            fault, EKMAN_ERROR_INPUT,
            "it holds no weights: there is no S, row and col (ESMF), remap_matrix (SCRIP) or "
            "weight and src_idx (XIOS)");
    }
    file->link_count = weights->dimensions[0]->length;
    for (int side = 0; side < 2; side++) {
        const struct dimension *size = dataset_dimension(dataset, file->layout->sides[side].size);
        file->sizes[side] = size != NULL ? size->length : -1;
    }
    TRY(identify_own(file));
    if (!file->is_own) {
        guess_method(file);
    }

    const int64_t terms = weights->rank > 1 ? weights->dimensions[1]->length : 1;
    if (terms == 3 && file->method != NULL && file->method->by_area) {
        /* CDO's remap_order says if its maker applies only the first weight. */
        file->has_gradient_terms =
            attributes_number(dataset_attributes(dataset), "remap_order", 2) != 1;
        file->may_be_negative = false;
    } else if (terms != 1) {
        return FAIL(fault, EKMAN_ERROR_INPUT,
                    "its weights need gradients that only their maker can supply; use --method "
                    "bicubic or conservative2");
    }
    return EKMAN_OK;
}

ekman_status weight_file_open(ekman_runtime *runtime, struct arena *owner, const char *path,
                              struct weight_file *file)
{
    struct dataset *dataset;
    TRY(dataset_open(runtime, owner, path, &dataset));
    *file = (struct weight_file){.dataset = dataset};
    return fault_add_context(&runtime->fault, identify(file), path);
}
