// SPDX-License-Identifier: GPL-2.0
/* Computes the figures of one core type with one model. */
#include <stdlib.h>

#include "metrics/topdown/breakdown.h"

const char *smt_mode_name(enum smt_mode smt)
{
	static const char *const names[] = {
		[SMT_OFF] = "off",
		[SMT_THREAD] = "thread",
		[SMT_CORE] = "core",
		[SMT_THREAD_ANY] = "thread",
	};

	return names[smt];
}

bool stalls_wants(const struct stalls_request *request, enum quantity quantity)
{
	const double *penalties = request->penalties;

	switch (quantities[quantity].kind) {
	case KIND_NODE:
		return !request->level || quantity_level(quantity) <= request->level;
	case KIND_ESTIMATE:
		if (quantity != MISS_COST)
			return penalties[quantity - L1_COST] > 0;
		/* fall through */
	case KIND_MEASURED_STALLS:
		return penalties[0] + penalties[1] + penalties[2] > 0;
	default:
		return quantities[quantity].kind != KIND_STEP;
	}
}

const char *breakdown_event_of(const struct breakdown *breakdown, enum quantity quantity)
{
	static const enum role roles[NR_QUANTITIES] = {
		[L1_COST] = EV_L1_MISSES,
		[L2_COST] = EV_L2_MISSES,
		[L3_COST] = EV_L3_MISSES,
		[STALL_SHARE] = EV_STALLS,
		[FULL_BUFFER_SHARE] = EV_FULL_BUFFER_STALLS,
	};
	const struct stalls_event *event =
		roles[quantity] ? model_event_for(breakdown->model, roles[quantity]) : NULL;

	return event ? event->name : NULL;
}

double breakdown_total(const struct breakdown *breakdown, unsigned int *nr_unknown)
{
	double total = 0;

	*nr_unknown = 0;
	for_each_quantity(node) {
		const struct figure *figure = &breakdown->figures[node];

		if (quantity_level(node) == 1 && figure_known(figure))
			total += figure->is.value;
		else if (quantity_level(node) == 1 && figure->shown)
			++*nr_unknown;
	}
	return total;
}

static enum smt_mode choose_smt(const struct stalls_model *model, enum smt_mode asked,
				const struct input *inputs, unsigned int nr)
{
	uint64_t present = 0;

	if (!model_event_for(model, EV_CYCLES_ANY))
		return SMT_UNKNOWN;
	for (unsigned int i = 0; i < nr; i++)
		present |= MEMBER(inputs[i].role);
	if (!asked && present & MEMBER(EV_ONE_THREAD_ACTIVE))
		asked = SMT_THREAD;
	if (asked == SMT_THREAD && present & MEMBER(EV_RECOVERY_ANY) &&
	    !(present & MEMBER(EV_RECOVERY)))
		return SMT_THREAD_ANY;
	return asked ?: present & MEMBER(EV_CYCLES_ANY) ? SMT_CORE : SMT_OFF;
}

/* For a task, perf scales each core type's count up to the whole run; this undoes that. */
static double cycles_run(const struct stalls_model *model, const struct input *inputs,
			 unsigned int nr)
{
	double most = 0;

	for (const struct input *input = inputs; input < inputs + nr; input++) {
		const struct count *count = input->count;
		bool from_perf = count->status == COUNT_ESTIMATED && isnan(count->low);
		double cycles = count->value * (from_perf ? count->running : 1);

		if (input->role == EV_SLOTS)
			most = fmax(most, cycles / fmax(model_width(model), 1));
		else if (input->role == EV_CYCLES || input->role == EV_CYCLES_ANY)
			most = fmax(most, cycles);
	}
	return most;
}

static void compute_figure(struct figure *figure, struct evaluation *e, enum quantity quantity)
{
	double scale = quantities[quantity].unit == UNIT_PERCENT ? 100 : 1;
	struct bounded is = evaluation_result(e, quantity);

	figure->is = (struct bounded){ scale * is.value, scale * is.low, scale * is.high };
	figure->support = evaluation_support(e, quantity);
}

static void take_shares(struct breakdown *breakdown, const struct stalls_request *request,
			const struct count *const *shares)
{
	for_each_quantity(node) {
		struct figure *figure = &breakdown->figures[node];
		const struct count *share = shares[node];

		if (!share && (quantity_level(node) != 1 || node > RETIRING))
			continue;
		figure->shown = stalls_wants(request, node);
		if (share && count_has_value(share)) {
			figure->is = (struct bounded){ share->value, share->low, share->high };
			breakdown->running = fmax(breakdown->running, share->running);
		}
	}
}

/* Of what was not asked for by name, show only what the counts have something to say about. */
static void hide_unasked(struct breakdown *breakdown, const struct stalls_request *request)
{
	breakdown->level = 1;
	for_each_quantity(node)
		if (quantity_level(node) == 2 &&
		    (request->level == 2 ? breakdown->figures[node].shown :
					   figure_known(&breakdown->figures[node])))
			breakdown->level = 2;
	for_each_quantity(quantity) {
		struct figure *figure = &breakdown->figures[quantity];
		enum quantity_kind kind = quantities[quantity].kind;

		if (quantity_level(quantity) > breakdown->level ||
		    ((kind == KIND_SPECULATION || kind == KIND_RATE ||
		      quantity == FULL_BUFFER_SHARE) &&
		     figure->support.missing))
			figure->shown = false;
	}
}

void breakdown_compute(struct breakdown *breakdown, const struct stalls_request *request,
		       const struct input *inputs, unsigned int nr,
		       const struct count *const *shares)
{
	struct evaluation *e;

	breakdown->smt = choose_smt(breakdown->model, request->smt, inputs, nr);
	breakdown->cycles = cycles_run(breakdown->model, inputs, nr);
	for (unsigned int i = 0; i < nr; i++)
		breakdown->running = fmax(breakdown->running, inputs[i].count->running);
	e = evaluation_new(breakdown->model, breakdown->smt, request->penalties);
	evaluation_bind(e, inputs, nr);
	for_each_quantity(quantity) {
		struct figure *figure = &breakdown->figures[quantity];
		bool possible = evaluation_can(e, quantity);

		figure->is = (struct bounded){ NAN, NAN, NAN };
		figure->shown = stalls_wants(request, quantity) &&
				(possible || quantities[quantity].kind == KIND_ESTIMATE);
		if (possible)
			compute_figure(figure, e, quantity);
	}
	evaluation_free(e);
	if (shares)
		take_shares(breakdown, request, shares);
	hide_unasked(breakdown, request);
	if (breakdown_check(breakdown)) {
		breakdown_explain(breakdown, request, inputs, nr);
		breakdown_judge(breakdown);
	}
}

void breakdown_free(struct breakdown *breakdown)
{
	notes_clear(&breakdown->warnings);
	free(breakdown->verdict);
}
