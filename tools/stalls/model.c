// SPDX-License-Identifier: GPL-2.0
/* The list of models, and what each takes over from its bases. */
#include <stddef.h>

#include "stalls/match.h"
#include "stalls/model.h"
#include "util/alloc.h"

static const struct stalls_model *const *const families[] = {
	core2_models, sandybridge_models, icelake_models, atom_models, zen_models, neoverse_models,
};

const struct stalls_model *model_at(unsigned int index)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		for (const struct stalls_model *const *model = families[i]; *model; model++)
			if (!index--)
				return *model;
	return NULL;
}

bool model_has_name(const struct stalls_model *model, const char *name)
{
	return match_word(model->names, name);
}

const struct stalls_event *model_event_for(const struct stalls_model *model, enum role role)
{
	while (model && !model->events[role].name)
		model = model->base;
	return model && *model->events[role].name ? &model->events[role] : NULL;
}

formula_fn *model_formula(const struct stalls_model *model, enum quantity quantity)
{
	while (model->base && !model->formulas[quantity])
		model = model->base;
	return model->formulas[quantity];
}

unsigned int model_width(const struct stalls_model *model)
{
	while (model->base && !model->width)
		model = model->base;
	return model->width;
}

unsigned int model_counters(const struct stalls_model *model)
{
	while (model->base && !model->counters)
		model = model->base;
	return model->counters;
}

uint64_t model_fixed(const struct stalls_model *model)
{
	while (model->base && !model->fixed)
		model = model->base;
	return model->fixed;
}
