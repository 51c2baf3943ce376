// SPDX-License-Identifier: GPL-2.0
/*
 * Debian's own programs, recorded by us and by stock perf. On the host both sample the same run with
 * the clock, for ten seconds of CPU time or more. In a guest one short round goes through the module.
 */
#include <glob.h>
#include <math.h>

#include "lib/chance.h"
#include "lib/other_unwinders.h"
#include "lib/ranking.h"
#include "lib/reader-test.h"
#include "lib/scratch.h"
#include "util/alloc.h"

#define HOST_SECONDS 10
#define CHAIN_SECONDS 2
#define GUEST_DIVISOR 100
#define NR_HOTTEST 10
/* A run compares over a hundred shares, and none may fail by chance. */
#define SIGMAS 5
#define SIGMAS_95 1.96

FIXTURE(real){};

/* The table of programs. Each job runs in a scratch directory that holds its input. */
FIXTURE_VARIANT(real)
{
	const char *needs; /* a file of the package */
	const char *input; /* the file's name */
	/* Its text: the head, the items and the tail. In an item, @ is its number and ? is random. */
	const char *head, *item, *tail;
	unsigned int nr_items;
	const char *round; /* for sh, repeated until the time is up */
};

FIXTURE_VARIANT_ADD(real, sqlite3){
	.needs = "/usr/bin/sqlite3",
	.input = "input.sql",
	.head = "CREATE TABLE orders(id INTEGER PRIMARY KEY, customer, price, note); BEGIN;\n",
	.item = "INSERT INTO orders VALUES(@, ?, ?.?, 'part ?-?');\n",
	.tail = "COMMIT; CREATE INDEX by_note ON orders(note);\n"
		"SELECT customer, sum(price) FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 3;\n"
		"SELECT count(*) FROM orders a JOIN orders b USING(note) WHERE a.price < b.price;\n"
		"SELECT count(DISTINCT upper(note)) FROM orders WHERE note LIKE '%1%2%';\n",
	.nr_items = 200000,
	.round = "/usr/bin/sqlite3 <input.sql",
};

FIXTURE_VARIANT_ADD(real, python3){
	.needs = "/usr/bin/python3",
	.input = "input.py",
	.item = "def f@(a, b=?):\n    return [x * ? for x in a if x > b] + [{'k?': f?(a[?:])}]\n",
	.nr_items = 4000,
	.round = "/usr/bin/python3 -IS -m ast input.py",
};

FIXTURE_VARIANT_ADD(real, xz){
	.needs = "/usr/bin/xz",
	.input = "input.log",
	.item = "10.0.?.? [@] \"GET /shop/?/item?.html HTTP/1.1\" 200 ?\n",
	.nr_items = 60000,
	.round = "/usr/bin/xz -T2 --block-size=1MiB <input.log >packed && /usr/bin/xz -d <packed",
};

/* redis-tools has the server under another name, and unlike redis-server starts no service. */
FIXTURE_VARIANT_ADD(real, redis){
	.needs = "/usr/bin/redis-check-rdb",
	.input = "input.txt",
	.item = "SET key:?:? @\nZADD scores ?.? player:??\nHINCRBY page:? field:? 1\nGET key:?:?\n",
	.nr_items = 60000,
	.round = "ln -sf /usr/bin/redis-check-rdb redis-server; "
		 "timeout 600 ./redis-server --port 0 --unixsocket socket --save '' & "
		 "until redis-cli -s socket ping 2>&1; do kill -0 $! || exit; sleep 0.05; done; "
		 "redis-cli -s socket --pipe <input.txt && "
		 "redis-benchmark -s socket -q -n $((ITEMS / 2)) -c 8 -P 4 -t set,get,lpush,zadd; "
		 "status=$?; redis-cli -s socket shutdown; wait $! && [ $status = 0 ]",
};

FIXTURE_VARIANT_ADD(real, cxx_build){
	.needs = "/usr/bin/g++",
	.input = "input.cc",
	.head = "#include <algorithm>\n#include <map>\n#include <string>\n#include <vector>\n",
	.item = "struct S@ { int key; std::string text; };\n"
		"int f@(std::vector<S@> &v, std::map<int, S@> &m) {\n"
		"  std::sort(v.begin(), v.end(), [](auto &a, auto &b) { return a.key % 1? < b.key; });\n"
		"  for (auto &s : v) m[s.key * ?] = s;\n"
		"  return m.size();\n}\n",
	.nr_items = 4,
	.round = "echo 'O%.o: ; /usr/bin/g++ -O$* -g -c -o $@ input.cc' | "
		 "MAKEFLAGS= make -f - -B -j4 O0.o O1.o O2.o Os.o",
};

/* The JVM writes its map of compiled code to /tmp, so a link here tells the teardown of it. */
FIXTURE_VARIANT_ADD(real, javac){
	.needs = "/usr/bin/javac",
	.input = "Input.java",
	.head = "import java.util.*;\nclass Input {\n",
	.item = "long f@(List<Integer> l) { return l.stream().filter(x -> x > ?).count() + ?; }\n",
	.tail = "}\n",
	.nr_items = 3000,
	.round = "/usr/bin/javac -J-XX:+UnlockDiagnosticVMOptions -J-XX:+DumpPerfMapAtExit "
		 "-J-XX:+PreserveFramePointer Input.java & ln -s /tmp/perf-$!.map .; wait $!",
};

FIXTURE_VARIANT_ADD(real, gofmt){
	.needs = "/usr/bin/gofmt",
	.input = "input.go",
	.head = "package input\n",
	.item = "func f@(a []int,m map[string]int)int{\n"
		"for i,x:=range a{ if x>?{ m[\"k?\"]+=i*? } } // ?\nreturn len(a[?:len(a)])}\n",
	.nr_items = 100000, /* enough to collect garbage in a guest */
	.round = "/usr/bin/gofmt -s input.go",
};

static bool in_guest(void)
{
	return getenv("PMUSTALL_PROFILE");
}

static void write_item(FILE *file, const char *item, unsigned int number)
{
	for (; *item; item++) {
		if (*item == '@' || *item == '?')
			fprintf(file, "%u", *item == '@' ? number : below(1000));
		else
			fputc(*item, file);
	}
}

static void write_input(const FIXTURE_VARIANT(real) * program, unsigned int nr_items)
{
	FILE *file = fopen(program->input, "we");

	MUST(file);
	fputs(program->head ?: "", file);
	for (unsigned int i = 0; i < nr_items; i++)
		write_item(file, program->item, i);
	fputs(program->tail ?: "", file);
	MUST(!fclose(file));
}

/* Fields 16 and 17 of a shell's stat are the CPU time of its children, in hundredths of a second. */
static void write_job(const FIXTURE_VARIANT(real) * program, int seconds)
{
	unsigned int nr_items = program->nr_items / (in_guest() ? GUEST_DIVISOR : 1);

	write_input(program, nr_items);
	scratch_text("job", xasprintf("ITEMS=%u\n"
				      "while :; do\n"
				      "	{ %s; } >output || exit\n"
				      "	read -r stat </proc/$$/stat && set -- $stat\n"
				      "	[ $((${16} + ${17})) -lt %d ] || exit 0\n"
				      "done\n",
				      nr_items, program->round, in_guest() ? 0 : seconds * 100));
}

/*
 * The rates differ, so that the two do not keep step. In a guest both need the counters, so there
 * the job runs twice; and the emulator copies a stack so slowly that a shorter period is throttled.
 */
static struct run record_beside_perf(void)
{
	if (in_guest())
		return run_shell(
			"perf record -q -N -e instructions:u -c 100003 sh job && "
			"$READER record -g --via module -e instructions:u -c 200003 sh job");
	/* perf names the vDSO's functions only from its cache, which is in the home folder. */
	setenv("HOME", scratch_path(""), 1);
	return run_shell(
		"perf record -q -e cpu-clock -F 2999 $READER record -g -e cpu-clock sh job");
}

FIXTURE_SETUP(real)
{
	REQUIRE(!access(variant->needs, X_OK), xasprintf("needs %s", variant->needs));
	MUST(!chdir(scratch_path("")));
	REQUIRE_PERF_RECORD();
}

FIXTURE_TEARDOWN(real)
{
	glob_t links;

	if (glob("perf-*.map", 0, NULL, &links))
		return;
	for (size_t i = 0; i < links.gl_pathc; i++)
		unlink(xasprintf("/tmp/%s", links.gl_pathv[i]));
}

/* One thing's share of each tool's samples. */
struct shares {
	double ours, perfs;
	double sigmas; /* by which ours is the greater */
	bool overlap; /* their 95% intervals */
};

static struct shares shares_of(double our_part, double our_total, double perfs_part,
			       double perfs_total)
{
	double pooled = (our_part + perfs_part + 1) / (our_total + perfs_total + 2);
	double our_error = sqrt(pooled * (1 - pooled) / our_total);
	double perfs_error = sqrt(pooled * (1 - pooled) / perfs_total);
	double difference = our_part / our_total - perfs_part / perfs_total;

	return (struct shares){
		.ours = 100 * our_part / our_total,
		.perfs = 100 * perfs_part / perfs_total,
		.sigmas = difference / hypot(our_error, perfs_error),
		.overlap = fabs(difference) <= SIGMAS_95 * (our_error + perfs_error),
	};
}

static bool is_among_hottest(const struct ranking *ranking, const char *name)
{
	for (size_t i = 0; i < NR_HOTTEST && i < ranking->nr; i++)
		if (!strcmp(ranking->rows[i].name, name))
			return true;
	return false;
}

static void expect_same_share(struct __test_metadata *_metadata, const struct ranking *ours,
			      const struct ranking *perfs, const char *name)
{
	struct shares shares = shares_of(ranking_samples(ours, name), ours->samples,
					 ranking_samples(perfs, name), perfs->samples);

	printf("# %6.2f%% %6.2f%% %+5.1f sigma%s %.100s\n", shares.ours, shares.perfs,
	       shares.sigmas, shares.overlap ? " " : "*", name);
	EXPECT_TRUE(fabs(shares.sigmas) <= SIGMAS);
}

/* Either tool's ten hottest, so that neither can miss a function or invent one. */
static void expect_same_hottest(struct __test_metadata *_metadata, const struct ranking *ours,
				const struct ranking *perfs)
{
	printf("# ours of %lu samples, perf's of %lu; * if the 95%% intervals do not meet\n",
	       ours->samples, perfs->samples);
	for (size_t i = 0; i < NR_HOTTEST && i < ours->nr; i++)
		expect_same_share(_metadata, ours, perfs, ours->rows[i].name);
	for (size_t i = 0; i < NR_HOTTEST && i < perfs->nr; i++)
		if (!is_among_hottest(ours, perfs->rows[i].name))
			expect_same_share(_metadata, ours, perfs, perfs->rows[i].name);
}

static void expect_no_more_unnamed(struct __test_metadata *_metadata, const struct ranking *ours,
				   const struct ranking *perfs)
{
	struct shares shares =
		shares_of(ours->unnamed, ours->samples, perfs->unnamed, perfs->samples);

	printf("# %6.2f%% %6.2f%% %+5.1f sigma  have no name\n", shares.ours, shares.perfs,
	       shares.sigmas);
	EXPECT_TRUE(shares.sigmas <= SIGMAS);
	EXPECT_EQ(perfs->named_by_perf_alone, 0);
}

TEST_F_TIMEOUT(real, the_profile_agrees_with_perfs, 600)
{
	struct ranking ours, perfs;
	struct json_object *report;
	struct run run;

	write_job(variant, HOST_SECONDS);
	run = record_beside_perf();
	ASSERT_EQ(run.status, 0) TH_LOG("%s", run.err);
	run = run_reader("report", "--json", "--no-inline", "--sort", "symbol", "--depth", "1");
	ASSERT_EQ(run.status, 0) TH_LOG("%s", run.err);
	report = parse_json(run.out);
	ours = ranking_of_report(report);
	perfs = ranking_of_perf_data("perf.data");

	EXPECT_EQ(json_u64_at(report, "/throttles"), 0);
	EXPECT_GT(ours.samples, in_guest() ? 100 : HOST_SECONDS * 2000);
	expect_same_hottest(_metadata, &ours, &perfs);
	expect_no_more_unnamed(_metadata, &ours, &perfs);
}

static double percent_complete(struct chain_counts counts)
{
	return 100 * (double)counts.complete / (double)counts.all;
}

/* libdw is given the stacks that lie wholly in code with CFI, and Go's code has none. */
TEST_F_TIMEOUT(real, chains_reach_the_start_and_equal_libdws, 600)
{
	char *event = in_guest() ? "instructions/period=100003/u" : "cpu-clock";
	struct chain_counts ours;

	write_job(variant, CHAIN_SECONDS);
	ours = record_beside_libdw((char *[]){ "record", "-g", "-e", event, "sh", "job", NULL });
	printf("# %.2f%% of %lu chains are complete; libdw gives the same for %lu of %lu\n",
	       percent_complete(ours), ours.all, ours.equal, ours.compared);
	EXPECT_TRUE(percent_complete(ours) >= 99);
	EXPECT_GE(ours.equal, ours.compared - ours.compared / 200);
	if (!strstr(variant->input, ".go"))
		EXPECT_GT(ours.compared, ours.all / 500);
	if (in_guest())
		return;
	ASSERT_EQ(0, run_shell("perf record -q -N -e cpu-clock -F 499 --call-graph dwarf sh job")
			     .status);
	printf("# %.2f%% of perf's are\n", percent_complete(chains_of_perf_data("perf.data")));
}

TEST_HARNESS_MAIN
