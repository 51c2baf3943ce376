// SPDX-License-Identifier: GPL-2.0
/* The names of functions in what compilers and linkers really make. Their own tools are the referees. */
#include "require.h"
#include "run.h"
#include "scratch.h"
#include "symbols/object.h"
#include "synth.h"
#include "util/alloc.h"

#define BASE 0x555500000000ULL

#define IN_SCRATCH(format, ...) run_shell("cd %s && " format, scratch_path(""), ##__VA_ARGS__)

#define REQUIRE_PROGRAM(name) \
	REQUIRE(!run_shell("command -v %s", name).status, xasprintf("needs %s", name))

static struct object *open_object(const char *name)
{
	struct objects *objects = xcalloc(1, sizeof(*objects));

	return objects_get_named(objects, OBJECT_FILE, scratch_path(name));
}

static const char *name_at(struct object *object, uint64_t address)
{
	return function_name(object_place_at(object, address).function);
}

static const char *name_of(const char *file, const char *symbol)
{
	return name_at(open_object(file), synth_address(scratch_path(file), symbol));
}

FIXTURE(stubs){};

FIXTURE_VARIANT(stubs)
{
	const char *prefix, *flags, *needs;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(stubs, bfd) { "", "", "ld" };
FIXTURE_VARIANT_ADD(stubs, ibt) { "", "-fcf-protection -Wl,-z,ibtplt", "ld" };
FIXTURE_VARIANT_ADD(stubs, gold) { "", "-fuse-ld=gold", "ld.gold" };
FIXTURE_VARIANT_ADD(stubs, lld) { "", "-fuse-ld=lld", "ld.lld" };
FIXTURE_VARIANT_ADD(stubs, mold) { "", "-fuse-ld=mold", "mold" };
FIXTURE_VARIANT_ADD(stubs, i386) { "", "-m32", "ld" };
FIXTURE_VARIANT_ADD(stubs, arm64) { "aarch64-linux-gnu-", "", "aarch64-linux-gnu-gcc" };
FIXTURE_VARIANT_ADD(stubs, bti) { "aarch64-linux-gnu-", "-mbranch-protection=standard -Wl,-z,pac-plt", "aarch64-linux-gnu-gcc" };
FIXTURE_VARIANT_ADD(stubs, armhf) { "arm-linux-gnueabihf-", "", "arm-linux-gnueabihf-gcc" };
/* clang-format on */

FIXTURE_SETUP(stubs)
{
}

FIXTURE_TEARDOWN(stubs)
{
}

/* The address that the last call in @function goes to. */
static uint64_t call_target(const char *prefix, const char *function)
{
	return strtoull(IN_SCRATCH("%sobjdump -d --no-show-raw-insn --disassemble=%s p | "
				   "awk '$2 ~ /^(call|blx?)$/ { to = $3 } END { print to }'",
				   prefix, function)
				.out,
			NULL, 16);
}

/* tick's address is taken, which moves its stub to .plt.got where the linker has that. */
TEST_F(stubs, are_named_after_their_targets)
{
	static const char *const targets[] = { "tick", "tock", "pick" };
	struct object *whole = open_object("p"), *stripped = open_object("stripped");

	REQUIRE_PROGRAM(variant->needs);
	scratch_text("p.c", "int tick(void), tock(void);\n"
			    "static int one(void) { return 1; }\n"
			    "static void *resolve(void) { return one; }\n"
			    "__attribute__((ifunc(\"resolve\"), visibility(\"protected\")))\n"
			    "int pick(void);\n"
			    "void *address(void) { return tick; }\n"
			    "int call_tick(void) { return tick() + 1; }\n"
			    "int call_tock(void) { return tock() + 1; }\n"
			    "int call_pick(void) { return pick() + 1; }\n");
	ASSERT_EQ(
		0,
		IN_SCRATCH("%sgcc -O1 -shared -fPIC -nostdlib %s -o p p.c && %sstrip -o stripped p",
			   variant->prefix, variant->flags, variant->prefix)
			.status);
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		uint64_t stub = call_target(variant->prefix, xasprintf("call_%s", targets[i]));
		const char *wanted = xasprintf("%s@plt", targets[i]);

		EXPECT_STREQ(wanted, name_at(whole, stub));
		EXPECT_STREQ(wanted, name_at(stripped, stub + 5));
	}
}

TEST(a_stub_has_no_version)
{
	scratch_text("versions", "V1 { global: *; };\n");
	scratch_text("p.c", "static void *resolve(void) { return 0; }\n"
			    "static int chosen(void) __attribute__((ifunc(\"resolve\")));\n"
			    "int pick(void) __attribute__((ifunc(\"resolve\")));\n"
			    "asm(\".symver pick, pick@@V1, remove\");\n"
			    "int call(void) { return chosen() + 1; }\n");
	ASSERT_EQ(
		0,
		IN_SCRATCH("gcc -O1 -shared -fPIC -Wl,--version-script=versions -o p p.c").status);
	EXPECT_STREQ("pick@plt", name_at(open_object("p"), call_target("", "call")));
}

TEST(a_static_programs_stubs_are_named)
{
	scratch_text("p.c", "#include <string.h>\n"
			    "int main(int c, char **v) { return strlen(*v) + 1; }\n");
	ASSERT_EQ(0, IN_SCRATCH("gcc -O1 -static -o p p.c").status);
	EXPECT_STREQ("strlen@plt", name_at(open_object("p"), call_target("", "main")));
}

FIXTURE(go){};

FIXTURE_SETUP(go)
{
}

FIXTURE_TEARDOWN(go)
{
}

TEST_F_TIMEOUT(go, a_stripped_program_has_its_functions, 300)
{
	static const char *const modes[] = { "", "-buildmode=pie",
					     "-buildmode=pie -ldflags=-linkmode=external" };

	REQUIRE_PROGRAM("go");
	scratch_text("p.go", "package main\n"
			     "//go:noinline\n"
			     "func turn() int { return 0 }\n"
			     "func main() { turn() }\n");
	for (size_t i = 0; i < (getenv("PMUSTALL_LONG") ? ARRAY_SIZE(modes) : 1); i++) {
		ASSERT_EQ(0,
			  IN_SCRATCH(
				  "GOCACHE=$PWD/cache go build %s -o p p.go && strip -o stripped p",
				  modes[i])
				  .status);
		EXPECT_STREQ("main.turn",
			     name_at(open_object("stripped"),
				     synth_address(scratch_path("p"), "main.turn") + 1));
	}
}

static const char overloads[] =
	"void scale(long n) {}\n"
	"void scale(double n) {}\n"
	"void alone(int n) {}\n"
	"template <class T> T sum(T n) { return n; }\n"
	"template long sum(long);\n"
	"struct Base { int a; };\n"
	"struct Node : virtual Base { Node(); virtual ~Node(); int get(); int get() const; };\n"
	"Node::Node() {}\n"
	"Node::~Node() {}\n"
	"int Node::get() { return 0; }\n"
	"int Node::get() const { return 1; }\n"
	"void parse(int) {}\n"
	"void cold() asm(\"_Z5parsei.cold\");\n"
	"void cold() {}\n";

static int build_overloads(void)
{
	scratch_text("p.cc", overloads);
	scratch_text("net.c", "static void init(void) {} void net(void) { init(); }\n");
	scratch_text("disk.c", "static void init(void) {} void disk(void) { init(); }\n");
	return IN_SCRATCH("gcc -shared -fPIC -o p p.cc net.c disk.c").status;
}

TEST(namesakes_are_told_apart)
{
	REQUIRE_PROGRAM("g++");
	ASSERT_EQ(0, build_overloads());
	EXPECT_STREQ("scale(long)", name_of("p", "_Z5scalel"));
	EXPECT_STREQ("scale(double)", name_of("p", "_Z5scaled"));
	EXPECT_STREQ("alone", name_of("p", "_Z5alonei"));
	EXPECT_STREQ("Node::get()", name_of("p", "_ZN4Node3getEv"));
	EXPECT_STREQ("Node::get() const", name_of("p", "_ZNK4Node3getEv"));
	EXPECT_STREQ("Node::Node", name_of("p", "_ZN4NodeC1Ev"));
	EXPECT_STREQ("Node::Node [base]", name_of("p", "_ZN4NodeC2Ev"));
	EXPECT_STREQ("Node::~Node() [deleting]", name_of("p", "_ZN4NodeD0Ev"));
	EXPECT_STREQ("parse", name_of("p", "_Z5parsei"));
	EXPECT_STREQ("parse.cold", name_of("p", "_Z5parsei.cold"));
	EXPECT_STREQ("init (net.c)",
		     name_at(open_object("p"), synth_address(scratch_path("p"), "net") - 1));
	EXPECT_STREQ("init (disk.c)",
		     name_at(open_object("p"), synth_address(scratch_path("p"), "disk") - 1));
}

static struct json_object *annotate(const char *trace, const char *symbol)
{
	return parse_json(run_reader("annotate", "--json", "-s", symbol, trace).out);
}

TEST(annotate_takes_a_part_of_a_name)
{
	struct synth synth = synth_begin("trace", NULL);
	const char *program = scratch_path("p"), *trace;

	REQUIRE_PROGRAM("g++");
	ASSERT_EQ(0, build_overloads());
	synth_map(&synth, program, BASE);
	synth_samples(&synth, 9, BASE + synth_address(program, "_Z5scalel"));
	synth_samples(&synth, 3, BASE + synth_address(program, "_Z5scaled"));
	synth_samples(&synth, 2, BASE + synth_address(program, "_Z3sumIlET_S0_"));
	synth_samples(&synth, 1, BASE + synth_address(program, "_Z5alonei"));
	trace = synth_end(&synth);

	EXPECT_NE(NULL, strstr(run_reader("export", "-f", "folded", "--samples", trace).out,
			       ";scale(double) 3\n"));
	EXPECT_STREQ("scale(double)", json_string_at(annotate(trace, "scale(d"), "/symbol"));
	EXPECT_STREQ("sum<long>", json_string_at(annotate(trace, "sum"), "/symbol"));
	EXPECT_STREQ("alone", json_string_at(annotate(trace, "alone(int)"), "/symbol"));
	EXPECT_STREQ("scale(long)", json_string_at(annotate(trace, "scale"), "/symbol"));
	EXPECT_NE(NULL,
		  strstr(run_reader("annotate", "-s", "scale", trace).out, "scale(double) in p"));
}

static const char *demangled(const char *name, unsigned int details)
{
	return function_spell(function_new(NULL, name), details);
}

TEST(legacy_rust_names)
{
	EXPECT_STREQ("arr::größe", demangled("_ZN3arr13gr$uf6$$udf$e17h0123456789abcdefE", 0));
	EXPECT_STREQ("arr::数<a::b>",
		     demangled("_ZN3arr20_$u6570$$LT$a..b$GT$17h0123456789abcdefE.llvm.77", 0));
	EXPECT_STREQ("arr::run::h0123456789abcdef",
		     demangled("_ZN3arr3run17h0123456789abcdefE", DETAIL_PARAMETERS));
}

TEST_HARNESS_MAIN
