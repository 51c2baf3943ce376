// SPDX-License-Identifier: GPL-2.0
/* The list of models, and what each takes over from its bases. */
#include <string.h>

#include "metrics/topdown/match.h"
#include "metrics/topdown/model.h"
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

bool model_is_for(const struct stalls_model *model, const char *cpu_model, const char *core_type)
{
	/* Arrow Lake H's third type of core is Meteor Lake's small one. */
	if (core_type && !strcmp(core_type, "cpu_lowpower") &&
	    match_word("arrowlake", cpu_model ?: "arrowlake")) {
		cpu_model = "meteorlake";
		core_type = "cpu_atom";
	}
	if (core_type && !strncmp(core_type, "cpu_", 4) &&
	    strcmp(model->core_type ?: "", core_type))
		return false;
	return !cpu_model || match_word(model->names, cpu_model);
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
