// SPDX-License-Identifier: GPL-2.0
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/builtin.h"
#include "util/embed.h"

extern const char models_json[], generic_json[];
EMBED(models_json, "metrics/data/models.json");
EMBED(generic_json, "metrics/data/generic.json");

static struct json_object *entries, *generic_items;
static struct builtin_model *models;
static unsigned int nr_models;
static struct metric_set generic;

/* The data is part of the program, so a fault in it is a bug, which any test meets. */
static void must(bool holds, const char *where, const char *what)
{
	if (holds)
		return;
	fprintf(stderr, "built-in metrics, %s: %s\n", where, what);
	abort();
}

static const char *text_of(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

static void overlay(struct json_object *flat, struct json_object *entry, const char *key)
{
	struct json_object *part;

	if (!json_object_object_get_ex(entry, key, &part))
		return;
	if (!json_object_is_type(part, json_type_object)) {
		json_object_object_add(flat, key, json_object_get(part));
		return;
	}
	if (!json_object_object_get(flat, key))
		json_object_object_add(flat, key, allocated(json_object_new_object()));
	json_object_object_foreach(part, name, value)
		json_object_object_add(json_object_object_get(flat, key), name,
				       json_object_get(value));
}

/* Adds to @flat what the entry @id passes on, after what its bases do. */
static void inherit(struct json_object *flat, const char *id)
{
	static const char *const keys[] = { "slots", "aliases", "formulas", "samples" };
	struct json_object *entry = json_object_object_get(entries, id);
	char *bases = xstrdup(text_of(entry, "base") ?: ""), *rest = bases, *base;

	must(entry, id, "there is no such base");
	while ((base = strtok_r(NULL, " ", &rest)))
		inherit(flat, base);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		overlay(flat, entry, keys[i]);
	free(bases);
}

static void add_alias(struct builtin_model *model, const char *other, const char *usual)
{
	struct alias alias = { spelling_parse(other), spelling_parse(usual) };

	/* Arm's CPU_CYCLES is also a spelling of the generic name, and is to stay as it is. */
	snprintf(alias.usual.name, sizeof(alias.usual.name), "%s", usual);
	model->aliases = array_grow(model->aliases, model->nr_aliases, sizeof(alias));
	model->aliases[model->nr_aliases++] = alias;
}

static void read_aliases(struct builtin_model *model, struct json_object *aliases)
{
	json_object_object_foreach(aliases, usual, value) {
		char *others = xstrdup(json_object_get_string(value)), *rest = others, *other;

		add_alias(model, usual, usual);
		while ((other = strtok_r(NULL, " ", &rest)))
			add_alias(model, other, usual);
		free(others);
	}
}

/* Few runs need more than one model's formulas. */
static const struct builtin_model *complete(struct builtin_model *model)
{
	struct json_object *flat;
	struct error error;

	if (model->metrics.nr)
		return model;
	flat = allocated(json_object_new_object());
	inherit(flat, model->id);
	model->width = json_object_get_int(json_object_object_get(flat, "slots"));
	model->samples = json_object_get(json_object_object_get(flat, "samples"));
	if (json_object_object_get(flat, "aliases"))
		read_aliases(model, json_object_object_get(flat, "aliases"));
	json_object_object_foreach(json_object_object_get(flat, "formulas"), name, text)
		must(metric_set_add(&model->metrics, name, json_object_get_string(text), &error),
		     model->id, error.text);
	must(!metric_set_check(&model->metrics, &error), model->id, error.text);
	json_object_put(flat);
	return model;
}

static void read_models(void)
{
	if (entries)
		return;
	entries = json_tokener_parse(models_json);
	must(entries, "models.json", "bad JSON");
	json_object_object_foreach(entries, id, entry) {
		const char *cpus = text_of(entry, "cpus");

		models = array_grow(models, nr_models, sizeof(*models));
		models[nr_models++] = (struct builtin_model){
			.id = id,
			.cpus = cpus,
			.first_cpu = cpus ? allocated(strndup(cpus, strcspn(cpus, " "))) : NULL,
			.title = text_of(entry, "title"),
			.core_type = text_of(entry, "core_type"),
			.caveat = text_of(entry, "caveat"),
			.erratum = text_of(entry, "erratum"),
			.speculation_by_proxy = text_of(entry, "speculation_by_proxy"),
		};
	}
}

const struct builtin_model *builtin_at(unsigned int index)
{
	read_models();
	for (unsigned int i = 0; i < nr_models; i++)
		if (models[i].cpus && !index--)
			return complete(&models[i]);
	return NULL;
}

const struct builtin_model *builtin_named(const char *id)
{
	read_models();
	for (unsigned int i = 0; i < nr_models; i++)
		if (!strcmp(models[i].id, id))
			return complete(&models[i]);
	return NULL;
}

bool builtin_is_for(const struct builtin_model *model, const char *cpu_model, const char *core_type)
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
	return !cpu_model || match_word(model->cpus, cpu_model);
}

const struct builtin_model *builtin_for(const char *cpu_model, const char *core_type,
					const struct builtin_model *after)
{
	read_models();
	for (unsigned int i = after ? after - models + 1 : 0; i < nr_models; i++)
		if (models[i].cpus && builtin_is_for(&models[i], cpu_model, core_type))
			return complete(&models[i]);
	return builtin_named("generic");
}

struct spelling builtin_respell(const struct builtin_model *model, struct spelling spelling)
{
	/* Backwards, so that a model's own come before its base's. */
	for (unsigned int i = model->nr_aliases; i--;) {
		struct spelling usual = model->aliases[i].usual;

		if (!spellings_agree(&model->aliases[i].other, &spelling))
			continue;
		usual.core_type = spelling.core_type;
		usual.modes = spelling.modes;
		return usual;
	}
	return spelling;
}

const char *builtin_event(const struct builtin_model *model, const char *name)
{
	const struct metric *metric = metric_find(&model->metrics, name);

	return metric && metric->expr && metric->expr->op == EXPR_NAME ? metric->expr->name : NULL;
}

const char *builtin_sample_event(const struct builtin_model *model, const char *key)
{
	char *names = xstrdup(text_of(model->samples, key) ?: ""), *rest = names, *name;
	const char *event = NULL;

	while (!event && (name = strtok_r(NULL, " ", &rest)))
		event = builtin_event(model, name);
	free(names);
	return event;
}

const struct metric_set *generic_metrics(void)
{
	struct error error;

	if (generic_items)
		return &generic;
	generic_items = json_tokener_parse(generic_json);
	must(generic_items, "generic.json", "bad JSON");
	for (size_t i = 0; i < json_object_array_length(generic_items); i++)
		must(metric_set_read(&generic, json_object_array_get_idx(generic_items, i), NULL,
				     &error),
		     "generic.json", error.text);
	generic.source = xstrdup("built in");
	return &generic;
}

const char *generic_metric_beside(const struct metric *metric)
{
	size_t index = 0;

	while (generic.all[index] != metric)
		index++;
	return text_of(json_object_array_get_idx(generic_items, index), "Beside");
}
