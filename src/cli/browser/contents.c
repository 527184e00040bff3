#include "cli/browser/contents.h"

#include "analysis/profile/ranking.h"
#include "cli/render/figures.h"

/* A stored profile has no stacks. */
static enum sl_status tally_profile(struct cli_contents *contents, struct sl_error *err)
{
	const struct sl_measure *measure = sl_profile_weighed(&contents->profile);
	sl_ranking ranking = { 0 };
	enum sl_status status =
		sl_rank_measure(&contents->profile, measure, SL_BY_FUNCTION, &ranking, err);

	contents->all = measure->sum;
	SL_VEC_EACH(rank, &ranking) {
		const struct sl_function_tally row = { (uint32_t)rank->index,
						       { .self = rank->share.self,
							 .total = rank->share.self } };

		if (status == SL_OK && !sl_vec_push(&contents->functions, row))
			status = sl_fail_memory(err);
	}
	sl_vec_free(&ranking);
	return status;
}

static enum sl_status tally(struct cli_contents *contents, struct sl_error *err)
{
	const struct sl_calltree *tree = &contents->stacks.tree;

	if (contents->analysis.account.any_stored)
		return tally_profile(contents, err);
	contents->all = tree->nodes.items[SL_CALLTREE_ROOT].tally.total;
	SL_TRY(sl_calltree_tally(tree, SL_ALL_FUNCTIONS, NULL, &contents->functions, err));
	SL_VEC_EACH(row, &contents->functions) {
		contents->has_totals |= row->tally.total.weight != row->tally.self.weight;
		contents->has_calls |= row->tally.calls > 0;
	}
	return SL_OK;
}

static enum sl_status fill(struct cli_contents *contents, struct sl_analysis *kept,
			   struct sl_error *err)
{
	struct sl_analysis *analysis = &contents->analysis;

	SL_TRY(sl_stacks_init(&contents->stacks, analysis, err));
	contents->stacks.optional = true;
	sl_profile_init(&contents->profile, analysis);
	sl_profile_want_hits(&contents->profile);
	contents->profile.with_columns = true;
	sl_branches_init(&contents->branches, analysis);
	analysis->keeps_captures = kept;
	if (kept && kept->captures.count)
		SL_TRY(sl_analysis_reread(analysis, kept, err));
	else
		SL_TRY(sl_analysis_read(analysis, err));
	if (kept && !kept->captures.count) {
		kept->captures = analysis->captures;
		memset(&analysis->captures, 0, sizeof(analysis->captures));
	}
	return tally(contents, err);
}

enum sl_status cli_contents_read(const struct sl_input *input, const struct cli_reading *reading,
				 struct sl_analysis *kept, struct cli_contents **contents,
				 struct sl_error *err)
{
	struct cli_contents *made = malloc(sizeof(*made));
	enum sl_status status;

	if (!made)
		return sl_fail_memory(err);
	*made = (struct cli_contents){
		*reading,
		*input,
		.analysis = { &made->input, .weighting.wanted = reading->event },
		.lister = { .sources = { .folder = reading->source_folder, .log = input->log },
			    .no_inline = reading->no_inline },
	};
	made->input.no_inline = reading->no_inline;
	if (reading->one_thread) {
		made->input.selection.pids = (sl_id_list){ 0 };
		made->input.selection.tids = (sl_id_list){ &made->reading.tid, 1, 1 };
	}
	status = fill(made, kept, err);
	if (status == SL_OK)
		*contents = made;
	else
		cli_contents_free(made);
	return status;
}

void cli_contents_free(struct cli_contents *contents)
{
	if (!contents)
		return;
	sl_vec_free(&contents->functions);
	sl_lister_free(&contents->lister);
	sl_branches_free(&contents->branches);
	sl_profile_free(&contents->profile);
	sl_stacks_free(&contents->stacks);
	sl_analysis_free(&contents->analysis);
	free(contents);
}

void cli_contents_summarise(const struct cli_contents *contents, struct sl_buffer *text)
{
	const struct sl_analysis *analysis = &contents->analysis;
	const uint64_t count = sl_cost_count(contents->all);

	if (!count)
		sl_buffer_printf(text, "Nothing was counted");
	else if (analysis->weighting.event)
		sl_buffer_printf(text, "%s sample%s of %s", cli_count(count).text,
				 cli_plural(count), analysis->weighting.event);
	else
		sl_buffer_printf(text, "%s %s", cli_count(count).text,
				 sl_weighting_unit(&analysis->weighting));
	sl_buffer_printf(text, "%s", sl_analysis_weight_note(analysis).text);
	if (sl_account_reasons(&analysis->account))
		sl_buffer_printf(text, "; %s", sl_statement_of(&analysis->account).text);
}

uint64_t cli_function_id(const struct sl_function *function)
{
	const char *name = sl_function_linkage_name(function);

	return sl_hash_key(SL_KEY(
		       sl_hash_key(sl_text_key(name ? name : function->name)),
		       sl_hash_key(sl_text_key(function->image ? function->image->is.path : "")),
		       function->symbol ? function->symbol->offset : 0, function->source.line)) |
	       1;
}

const struct sl_function_tally *cli_contents_find(const struct cli_contents *contents, uint64_t id)
{
	SL_VEC_EACH(row, &contents->functions)
		if (cli_function_id(cli_contents_function(contents, row->function)) == id)
			return row;
	return NULL;
}
