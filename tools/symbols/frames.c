// SPDX-License-Identifier: GPL-2.0
/* Gives inlined calls their functions and lines. */
#include <string.h>

#include "symbols/frames.h"

#define KNOWN_SETS 32768

/* Every frame of every new stack asks, and the searches would be a third of a report's time. */
struct known_place {
	struct place place;
	struct function *callee; /* the innermost that is inlined there, or NULL */
	struct inlined_call *outer; /* the call around that one's */
};

struct known_frames {
	struct known_place newer, older;
} __attribute__((aligned(CACHE_LINE)));

static struct inlined_call *innermost_call(struct place place)
{
	struct object *object = place.function->object;

	if (object->owner->search.no_inline || !place.function->end || !object_image(object))
		return NULL;
	return image_inlined_call(object->image, place.address);
}

/* All the inlined copies of one name in a file are one function. */
static struct function *callee_of(struct object *object, struct inlined_call *call)
{
	struct function *function, *known;
	uintptr_t name;

	if (call->function)
		return call->function;
	function = function_new(object, inlined_callee(call) ?: "[unknown]");
	function->end = UINT64_MAX;
	function->rank = RANK_LOCAL;
	function->inlined = true;
	name = (uintptr_t)hash_intern(&object->owner->identities, function_name(function));
	known = hash_get(&object->inlined, name, 0);
	if (known)
		function_free(function);
	call->function = known ?: hash_set(&object->inlined, name, 0, function);
	return call->function;
}

static struct known_frames *set_of(struct objects *objects, struct place place)
{
	if (!objects->known_frames)
		objects->known_frames = xcalloc_table(KNOWN_SETS * sizeof(struct known_frames));
	return &objects->known_frames[hash_words(place.address, 0) % KNOWN_SETS];
}

void place_fetch_frames(struct objects *objects, struct place place)
{
	__builtin_prefetch(place.function);
	__builtin_prefetch(set_of(objects, place));
}

static bool is_at(const struct known_place *known, struct place place)
{
	return known->place.address == place.address && known->place.function == place.function;
}

static const struct known_place *get_known(struct object *object, struct place place)
{
	struct known_frames *set = set_of(object->owner, place);
	struct inlined_call *call;

	if (is_at(&set->newer, place))
		return &set->newer;
	if (is_at(&set->older, place))
		return &set->older;
	call = innermost_call(place);
	set->older = set->newer;
	set->newer = (struct known_place){ place, call ? callee_of(object, call) : NULL,
					   call ? call->outer : NULL };
	return &set->newer;
}

size_t place_frames(struct place place, struct place frames[MAX_FRAMES_AT_PLACE])
{
	static const struct known_place none;
	struct object *object = place.function->object;
	const struct known_place *known = object->kind == OBJECT_FILE ? get_known(object, place) :
									&none;
	size_t nr = 0;

	if (known->callee)
		frames[nr++] = (struct place){ known->callee, place.address };
	for (struct inlined_call *call = known->outer; call && nr < MAX_FRAMES_AT_PLACE - 1;
	     call = call->outer)
		frames[nr++] = (struct place){ callee_of(object, call), place.address };
	frames[nr++] = place;
	return nr;
}

bool place_same_frames(struct place a, struct place b)
{
	return innermost_call(a) == innermost_call(b);
}

const char *frame_line(struct place frame, int *line)
{
	struct object *object = frame.function->object;
	struct inlined_call *call = innermost_call(frame), *made = NULL;

	for (; call && callee_of(object, call) != frame.function; call = call->outer)
		made = call;
	return made ? image_call_site(object->image, made, frame.address, line) :
		      object_source_line(object, frame.address, line);
}

/* Where the system, compilers and package managers keep the source that they let programs inline. */
static bool is_library_source(const char *path)
{
	static const char *const folders[] = {
		"/usr/include/",   "/usr/local/include/", "/include/c++/",
		"/lib/gcc/",	   "/lib/clang/",	  "/rustc/",
		"/usr/src/rustc-", "/.cargo/registry/",	  "/rust/deps/",
		"/usr/lib/go",	   "/usr/local/go/",	  "/go/pkg/mod/",
	};

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (strstr(path, folders[i]))
			return true;
	return false;
}

const char *place_line(struct place place, int *line)
{
	struct object *object = place.function->object;
	const char *file = object_source_line(object, place.address, line);

	if (!file || !is_library_source(file))
		return file;
	for (struct inlined_call *call = innermost_call(place); call; call = call->outer) {
		int number;
		const char *caller = image_call_site(object->image, call, place.address, &number);

		if (caller && !is_library_source(caller)) {
			*line = number;
			return caller;
		}
	}
	return file;
}
