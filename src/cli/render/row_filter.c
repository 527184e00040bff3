#include "cli/render/row_filter.h"

#include "analysis/input/function_match.h"
#include "cli/render/figures.h"

static bool is_called(const struct sl_image *image, const char *name)
{
	return strcmp(sl_image_name(image), name) == 0 ||
	       (image && strcmp(image->is.path, name) == 0);
}

static bool keeps_image(const struct cli_row_filter *filter, const struct sl_image *image)
{
	SL_VEC_EACH(name, &filter->images)
		if (is_called(image, *name))
			return true;
	return !filter->images.count;
}

static bool keeps_name(const struct cli_row_filter *filter, size_t function)
{
	return !filter->functions.count ||
	       (function < filter->named.count && filter->named.items[function]);
}

static enum sl_status check_image(const struct sl_images *images, const char *name,
				  struct sl_error *err)
{
	SL_VEC_EACH(image, &images->all)
		if (is_called(*image, name))
			return SL_OK;
	if (is_called(NULL, name))
		return SL_OK;
	return sl_fail(err, SL_E_NOT_FOUND,
		       "no image is called %s; 'sightline report --by image' lists them", name);
}

static enum sl_status mark_named(struct cli_row_filter *filter,
				 const struct sl_functions *functions, const char *name,
				 struct sl_error *err)
{
	struct sl_function_match match = { name, functions, { 0 } };
	bool found = false;
	enum sl_status status;

	for (uint32_t i = 0; i < functions->all.count; i++)
		if (sl_function_matches(&match, i))
			found = filter->named.items[i] = true;
	status = found ? SL_OK : sl_function_match_fail(&match, err);
	sl_function_match_free(&match);
	return status;
}

enum sl_status cli_row_filter_prepare(struct cli_row_filter *filter,
				      const struct sl_analysis *analysis, struct sl_error *err)
{
	filter->named.count = 0;
	if (!sl_vec_extend(&filter->named, analysis->functions.all.count))
		return sl_fail_memory(err);
	SL_VEC_EACH(name, &filter->images)
		SL_TRY(check_image(analysis->input->read.images, *name, err));
	SL_VEC_EACH(name, &filter->functions)
		SL_TRY(mark_named(filter, &analysis->functions, *name, err));
	return SL_OK;
}

void cli_row_filter_free(struct cli_row_filter *filter)
{
	sl_names_free(&filter->images);
	sl_names_free(&filter->functions);
	sl_vec_free(&filter->named);
}

bool cli_row_filter_fits(const struct cli_row_filter *filter, enum sl_grouping by)
{
	return by == SL_BY_FUNCTION ||
	       (!filter->functions.count && (by == SL_BY_IMAGE || !filter->images.count));
}

bool cli_keeps_function(const struct cli_row_filter *filter, const struct sl_functions *functions,
			uint32_t function, double percent)
{
	return percent >= filter->least && keeps_name(filter, function) &&
	       keeps_image(filter, sl_function_numbered(functions, function)->image);
}

void cli_filter_ranking(const struct cli_row_filter *filter, enum sl_grouping by, uint64_t all,
			sl_ranking *ranking)
{
	size_t kept = 0;

	SL_VEC_EACH(rank, ranking)
		if (cli_row_filter_fits(filter, by) && keeps_name(filter, rank->index) &&
		    keeps_image(filter, rank->image) &&
		    (!all || cli_percent(rank->share.self.weight, all) >= filter->least))
			ranking->items[kept++] = *rank;
	ranking->count = kept;
}
