/* SPDX-License-Identifier: GPL-2.0 */
/* The vendors' metrics, which lie beside their event lists. */
#ifndef METRICS_VENDOR_H
#define METRICS_VENDOR_H

#include "events/model.h"
#include "metrics/metric.h"

/*
 * Those of @model's core type @type, with known errors corrected. The set may be empty, and is
 * kept until the program ends. Returns NULL if a file is bad.
 */
const struct metric_set *vendor_metrics(const struct cpu_model *model, unsigned int type,
					struct error *error);

/* What we call the top-down node @name: without "tma_", and by a big core's name for it. */
const char *vendor_node_key(const char *name);

/* What the value of the node @metric is to be multiplied by to be a fraction. */
double vendor_node_scale(const struct metric *metric);

#endif
