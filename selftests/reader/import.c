// SPDX-License-Identifier: GPL-2.0
/* stat --from: perf's formats as people save them, and tables that must come back unchanged. */
#include <inttypes.h>
#include <math.h>

#include "counts/import/import.h"
#include "kselftest_harness.h"
#include "run.h"
#include "scratch.h"
#include "util/alloc.h"

#define SAMPLE(name) SOURCE_PATH("selftests/fuzz/seeds/import/" name)
#define START "# started on Mon Mar  3 09:00:00 2025\n"
#define HEADER " Performance counter stats for 'x':\n"
#define FOOTER "1.5 seconds time elapsed\n"

/* Writes a table as "[PART>][TIME|]name=count[unit][@running][/CPU:count]... [!warning]". */
static int describe(const struct count_table *table, void *out)
{
	if (table->name)
		fprintf(out, "%s>", table->name);
	if (table->is_interval)
		fprintf(out, "%" PRIu64 "|", table->time);
	for (unsigned int i = 0; i < table->nr_events; i++) {
		const struct count *count = &table->total.counts[i];

		fprintf(out, "%s%s=", i ? " " : "", table->events[i].name);
		if (count_has_value(count))
			fprintf(out, "%.15g%s", count->value, table->events[i].unit ?: "");
		else
			fputs(count_status_name(count->status), out);
		if (count->status == COUNT_ESTIMATED)
			fprintf(out, "@%.4f", count->running);
		for (unsigned int cpu = 0; cpu < table->nr_cpus; cpu++)
			fprintf(out, "/%d:%.15g", table->by_cpu[cpu].cpu,
				table->by_cpu[cpu].counts[i].value);
	}
	for (size_t i = 0; i < table->warnings.nr; i++)
		fprintf(out, " !%s", table->warnings.all[i].code);
	fputc('\n', out);
	return 0;
}

/* The description of @text, or the error. */
static char *read_text(const char *text)
{
	struct error error;
	char *description;
	size_t size;
	FILE *out = open_memstream(&description, &size);

	if (import_text("file", text, strlen(text), describe, out, &error))
		fputs(error.text, out);
	fclose(out);
	return description;
}

#define EXPECT_READ_AS(cases)                          \
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) \
	EXPECT_STREQ((cases)[i][1], read_text((cases)[i][0]))

static const struct {
	const char *path, *expected;
} samples[] = {
	{ SAMPLE("plain.txt"),
	  "task-clock:u=1204500000ns page-faults:u=12345 cycles:u=4000000000@0.6660 instructions:u=1000000000@0.3340 stalled-cycles-backend:u=unsupported branch-misses:u=not-counted\n" },
	{ SAMPLE("intervals.txt"),
	  "1000500000|cpu_core/TOPDOWN.SLOTS/=2000000000 cpu_core/topdown-retiring/=500000000 cpu_core/topdown-bad-spec/=100000000 cpu_core/topdown-fe-bound/=400000000 cpu_core/topdown-be-bound/=1000000000 cpu_atom/CPU_CLK_UNHALTED.CORE/=100000000@0.5000 cpu_atom/event=0xc2,umask=0/u=200000000@0.5000\n2001000000|cpu_core/TOPDOWN.SLOTS/=1000000000\n" },
	{ SAMPLE("separated.csv"),
	  "500100000|cpu-clock=1000750000ns/0:500250000/1:500500000 cpu/event=0x3c,umask=0x0/=3000000@0.5000/0:1200000/1:1800000\n1000200000|cpu/event=0x3c,umask=0x0/=not-counted/0:nan\n" },
	{ SAMPLE("perf.json"),
	  "ls_not_halted_cyc=3000000@0.8000/0:3000000 ex_ret_ops=9000000@0.8000/0:9000000\n" },
	{ SAMPLE("runs.txt"),
	  "./old: web>cycles=1000 instructions=2000\n./old: web/db>cycles=10 instructions=5\n./new>cpu_core/cycles/=4000@0.9900 cpu_core/tma_backend_bound/=60.5% cpu_core/tma_retiring/=39.5% cpu_atom/tma_bad_speculation/=-0.5%@0.0100 cpu_atom/tma_retiring/=100.5%@0.0100\n" },
	{ SAMPLE("table.csv"),
	  "before>100000000|task-clock=1500000ns cycles=100\nbefore>200000000|cycles=200\nafter>100000000|cycles=300\n" },
	{ SAMPLE("own.json"),
	  "cycles=1000000@0.5000/1:1000000 RS_UOPS_DISPATCHED.NONE=400000/1:nan\n" },
	{ SAMPLE("own.csv"),
	  "cycles=1000000@0.5000/0:1000000 cpu/event=0xc0,umask=0x0/=2500000/0:nan branches=unsupported/0:nan\n" },
};

TEST(each_format_reads_the_same_however_it_was_saved)
{
	static const char *const changes[] = {
		"cat",
		"sed 's/$/\\r/'",
		"tr '\\n' '\\r'",
		"sed G",
		"sed 's/^/> > /'",
		"sed '1s/^/\\xef\\xbb\\xbf/'",
		"sed '1i 3 runs before lunch, 2025-03-03\\n1. Baseline\\n[draft]\\n'",
		"head -c -1",
	};

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		for (size_t change = 0; change < ARRAY_SIZE(changes); change++) {
			struct run run = run_shell("%s <%s", changes[change], samples[i].path);

			EXPECT_STREQ(samples[i].expected, read_text(run.out))
			TH_LOG("%s of %s", changes[change], samples[i].path);
		}
	}
}

TEST(lines_that_are_easy_to_misread)
{
	static const char *const cases[][2] = {
		{ "1,25,671 a\n575.803 b\n1'234'567 c\n12\u202f345 d\n7\u00a0654\u00a0321 e",
		  "a=125671 b=575803 c=1234567 d=12345 e=7654321\n" },
		{ "578.920753 task-clock # 0.9 CPUs", "task-clock=578920753ns\n" },
		{ "3343,047232  task-clock (msec)", "task-clock=3343047232ns\n" },
		{ "1,204,500      task-clock", "task-clock=1204500ns\n" },
		{ "12.50 Joules power/energy-pkg/", "power/energy-pkg/=12.5Joules\n" },
		{ "100      cycles      /my/group  # 1 GHz", "/my/group>cycles=100\n" },
		{ "bash-42   100   cycles\nsh-7   23   cycles", "cycles=123\n" },
		{ "100   cycles   #\n3.013 GHz (50.00%)", "cycles=100@0.5000\n" },
		{ "2025 results\n100 cycles    # 1 GHz", "cycles=100 !title_left_out\n" },
		{ "100   cycles   # 1 GHz  (scaled from 50.00%)", "cycles=100@0.5000\n" },
		{ "1,000\ncycles\n5   branches", "cycles=1000 branches=5\n" },
		{ "100   cycles\n  TopdownL1   #  2.5 %  tma_retiring  (80.04%)",
		  "cycles=100 tma_retiring=2.5%@0.8004\n" },
		{ "\033[31m100\033[m   cycles", "cycles=100\n" },
		{ "12 files\n Performance counter stats for 'x':\n7   cycles\n1.0 seconds time elapsed\n3 ideas",
		  "cycles=7\n" },
		{ "1.000000000   5   cycles\n Performance counter stats for 'x':\n5   cycles",
		  "1000000000|cycles=5 !summary_left_out\n" },
		{ "0,31,msec,task-clock,27,99%,306721,57,50,0,CPUs utilized",
		  "task-clock=310000ns@0.5750 !runs_unknown\n" },
		{ "7,,cycles,group,2011741096,100,00,3,GHz", "group>cycles=7\n" },
		{ "7//cycles/311/100,00/2/K/sec\n8//cpu/event=1//311/50,00//",
		  "cycles=7 cpu/event=1/=8@0.5000\n" },
		{ "\"7 \";\" \";\"cycles \";\"311 \";\"100,00 \"", "cycles=7\n" },
		{ "Using CPUID GenuineIntel-6-55-4\n7,,cycles,311,100.00\n# Exported: 2024-06-10\n8,,slots,311,100.00",
		  "cycles=7 slots=8\n" },
		{ "7::cycles:u:311:100.00::", "cycles:u=7\n" },
		{ "7  cycles 311 100.00\n<not counted>  branches 0 0.00",
		  "cycles=7 branches=not-counted\n" },
		{ "S0;4;7;;cycles;311;100.00;;\nS1;4;8;;cycles;311;100.00;;", "cycles=15\n" },
		{ "Web Content-123   1   cycles\n7zip-99   20   cycles\nsh-7   300   cycles",
		  "cycles=321\n" },
		{ "7zip-99;20;;cycles;311;100.00\nsh-7;3;;cycles;311;100.00", "cycles=23\n" },
		{ "2025-03-03  3 runs\n5   cycles\n7   9p:client_req",
		  "cycles=5 9p:client_req=7\n" },
		{ " * Performance counter stats for 'x':\n *\n *   1,000   cycles",
		  "cycles=1000\n" },
		{ "10:00:59  Performance counter stats for 'x':\n10:01:00   7   cycles",
		  "cycles=7\n" },
		{ "\"  1.5 \";\"CPU0 \";\"7 \";\" \";\"cycles \";\"311 \";\"100,00 \"",
		  "1500000000|cycles=7/0:7\n" },
		{ "Event;Value;Status\ncycles;1.000;Exact", "cycles=1000\n" },
		{ START "1.0,1,,a,9,100.00\n" START "2,,a,9,100.00",
		  "run 1>1000000000|a=1\nrun 2>a=2\n" },
		{ "5   cycles\n2) With the patch:\n7   branches", "cycles=5 branches=7\n" },
		{ " Performance counter stats for 'sh -c a\n2  b':\n5   cycles", "cycles=5\n" },
		{ "211 context-switches\n100 cycles    # 1 GHz",
		  "context-switches=211 cycles=100\n" },
		{ "CPU0   9   instructions  # 1 IPC\nCPU0   # 2 stalls (50.00%)",
		  "instructions=9@0.5000/0:9\n" },
		{ "5   cycles\n#\n7   branches  # 1% of all", "cycles=5 branches=7\n" },
		{ HEADER
		  "5   cycles\n# Table of individual measurements:\n0.1 (+0.1) ##\n0.1 (-0.1) #\n\n# Final result:\n0.1 +- 0.1 seconds time elapsed",
		  "cycles=5\n" },
		{ "9 ns   duration_time\n27   msr/tsc/", "duration_time=9ns msr/tsc/=27\n" },
	};

	EXPECT_READ_AS(cases);
}

TEST(a_thread_may_have_any_name)
{
	static const char *const names[] = { "GC Thread#0", "#1 worker",
					     "a,b;c",	    "12 monkeys",
					     "q\"uote",	    "\"open",
					     "(50.00%)",    "a  b",
					     "2024",	    "",
					     "S0",	    "w-1 2 x",
					     "5 seconds",   "kworker/u8:1-events_unbound" };
	static const char *const forms[] = {
		"%s-42   100   faults  # 1 K/sec\n%s-42   # 2 more\nsh-7   23   faults",
		"%s-42,100,,faults,9,100.00,,\n%s-42,,,,,2,more\nsh-7,23,,faults,9,100.00,,",
		"{\"thread\" : \"%s-42\", \"counter-value\" : \"100\", \"event\" : \"faults\", \"pcnt-running\" : 100.00,\n"
		"{\"thread\" : \"%s-42\", \"metric-value\" : 2}\n"
		"{\"thread\" : \"sh-7\", \"counter-value\" : \"23\", \"event\" : \"faults\"}",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		for (size_t form = 0; form < ARRAY_SIZE(forms); form++) {
			char *text = xasprintf(forms[form], names[i], names[i]);

			EXPECT_STREQ("faults=123\n", read_text(text)) TH_LOG("%s", text);
		}
	}
}

TEST(rows_of_newer_perfs)
{
	static const char *const cases[][2] = {
		{ "CPU0,5.5,msec,cpu-clock [software],9,100.00,1,CPUs\nCPU0,7,,UOPS.ANY:u [cpu],9,100.00,,",
		  "cpu-clock=5500000ns/0:5500000 UOPS.ANY:u=7/0:7\n" },
		{ "{\"cpu\" : \"0\", \"counter-value\" : \"7\", \"event\" : \"cycles [cpu]\"}",
		  "cycles=7/0:7\n" },
		{ "CPU0   7   cycles [cpu]   web  # 1 GHz", "web>cycles=7/0:7\n" },
		{ "7   reads [uncore_imc_0]\n8   reads [uncore_imc_1]",
		  "uncore_imc_0/reads/=7 uncore_imc_1/reads/=8\n" },
		/* percore=1 has no number of CPUs. */
		{ "S0-D0-C0   12 345   cycles\nS0-D0-C1   5   cycles", "cycles=12350\n" },
		{ "S0-D0-C0,12,,cycles,9,100.00\nS0-D0-C1,5,,cycles,9,100.00", "cycles=17\n" },
		{ "{\"core\" : \"S0-D0-C0\"\"counter-value\" : \"12\", \"event\" : \"cycles\", \"pcnt-running\" : 50.00, ",
		  "cycles=12@0.5000\n" },
		{ "5,,cycles,9,100.00,,\n,9,50.00,,,,TopdownL1 (cpu_core)\n,,,,,22.5,%  tma_retiring\n,9,25.00,,,7.5,%  tma_frontend_bound",
		  "cycles=5 cpu_core/tma_retiring/=22.5%@0.5000 cpu_core/tma_frontend_bound/=7.5%@0.2500\n" },
		{ "{\"counter-value\" : \"5\", \"event\" : \"cycles\"}\n{\"pcnt-running\" : 50.00, \"metricgroup\" : \"TopdownL1\"}\n{\"metric-value\" : \"-0.25\", \"metric-unit\" : \"%  tma_retiring\"}",
		  "cycles=5 tma_retiring=-0.25%@0.5000\n" },
		{ "1.000000000   TopdownL1  # 2,5 %  tma_retiring\n1.000000000   TopdownL2  # nan %  tma_core_bound",
		  "1000000000|tma_retiring=2.5% tma_core_bound=not-counted\n" },
		{ "5   slots  # 2.5 %  tma_retiring\n  # 9.5 %  tma_backend_bound", "slots=5\n" },
		{ "CPU0   5   cycles\nCPU0   TopdownL1  # 2.5 %  tma_retiring\nCPU0   # 9.5 %  tma_backend_bound",
		  "cycles=5/0:5 !shares_left_out\n" },
	};

	EXPECT_READ_AS(cases);
}

TEST(runs_and_cgroups_stay_apart)
{
	static const char *const cases[][2] = {
		{ HEADER "1   a\n" HEADER "2   b", "x (run 1)>a=1\nx (run 2)>b=2\n" },
		{ HEADER "1   a\n" FOOTER "2   cycles", "x>a=1\nrun 2>cycles=2\n" },
		{ "1   a\n" FOOTER "2   b", "run 1>a=1\nrun 2>b=2\n" },
		{ START "1,,a,9,100.00\n" START "2,,b,9,100.00", "run 1>a=1\nrun 2>b=2\n" },
		/* Nothing stands between runs that were appended from standard error. */
		{ "1,,a,9,100.00\n2,,b,9,100.00\n3,,a,9,100.00\n4,,b,9,100.00",
		  "run 1>a=1 b=2\nrun 2>a=3 b=4\n" },
		{ "CPU0   1   a\nCPU1   2   a\nCPU0   3   a\nCPU1   4   a",
		  "run 1>a=3/0:1/1:2\nrun 2>a=7/0:3/1:4\n" },
		{ "1   a\n2   b\n3   a\n4   c", "a=1 b=2 a=3 c=4\n" },
		{ START "1,,a,9,100.00\n2,,a,9,100.00", "a=1 a=2\n" },
		{ "1.0,1,,a,9,100.00\n2.0,2,,a,9,100.00\n1.0,3,,a,9,100.00",
		  "run 1>1000000000|a=1\nrun 1>2000000000|a=2\nrun 2>1000000000|a=3\n" },
		{ "1.0,1,,a,3f2a,9,100.00\n1.0,2,,a,db,9,100.00\n1.0,3,,b,3f2a,9,100.00\n2.0,4,,a,,9,100.00",
		  "3f2a>1000000000|a=1 b=3\ndb>1000000000|a=2\n(unnamed)>2000000000|a=4\n" },
		{ "{\"counter-value\" : \"1\", \"event\" : \"a\", \"cgroup\" : \"x\"}\n{\"counter-value\" : \"2\", \"event\" : \"a\", \"cgroup\" : \"y\"}",
		  "x>a=1\ny>a=2\n" },
		{ "{\"events\": [{\"name\": \"a\", \"count\": 1}]}\n{\"events\": [{\"name\": \"b\", \"count\": 2}]}",
		  "run 1>a=1\nrun 2>b=2\n" },
		{ "name,count\na,1\nname,count\na,2", "run 1>a=1\nrun 2>a=2\n" },
		{ "name,count\na,1\nname,count\nb,2", "a=1 b=2\n" },
		{ "run,name,count\nx,a,1\ny,a,2\nx,b,3", "x>a=1 b=3\ny>a=2\n" },
	};

	EXPECT_READ_AS(cases);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		for (int json = 0; json < 2; json++) {
			struct run run = run_reader("stat", "-A", json ? "--json" : "--csv",
						    "--from", scratch_text("in", cases[i][0]));

			EXPECT_STREQ(cases[i][1], read_text(run.out));
		}
	}
}

TEST(a_users_own_table)
{
	static const char *const cases[][2] = {
		{ "name,count,unit\ntask-clock,1000.5,msec\nwait,2,s",
		  "task-clock=1000500000ns wait=2000000000ns\n" },
		{ "name,count\ntask-clock,12.5\ncycles,\"1,234,567\"\nbranches,",
		  "task-clock=12500000ns cycles=1234567 branches=not-counted\n" },
		{ "time,event,value\n1,a,1\n1.500,a,2", "1000000000|a=1\n1500000000|a=2\n" },
		{ "```csv\nname,count\na,1\n```\nTaken on 2025-03-03", "a=1\n" },
		{ "name,count\npmustall-read: warning: first, 2\na,1", "a=1\n" },
		{ "run,name,count\n# note, 2\n#1,a,1\n`2`,a,2", "#1>a=1\n`2`>a=2\n" },
		{ "time,name,count,status\n2,a,1,exact\n1,a,2,exact",
		  "run 1>2|a=1\nrun 2>1|a=2\n" },
		{ "| name | count |\n|---|--:|\n| a | 1 |", "a=1\n" },
		{ "name,count\na,1\nb,2\nTotal,3", "a=1 b=2 !sum_left_out\n" },
	};

	EXPECT_READ_AS(cases);
}

static size_t nr_counts(const char *description)
{
	size_t nr = 0;

	for (const char *at = description; *at; at++)
		nr += *at == '=';
	return nr;
}

TEST(a_damaged_row_is_never_dropped)
{
	static const char *const files[][3] = {
		{ HEADER,
		  "1,204.50 msec task-clock  # 0.9 CPUs\n4,000      cycles\n<not counted>      branches\n12      slots  (50.00%)\n",
		  FOOTER },
		{ "", "4,000      cycles  # 3 GHz\n17      slots\n1,200      branch-misses\n", "" },
		{ "", "1.000000000   4   cycles\n2.000000000   5   cycles\n", "" },
		{ "",
		  "0.5,msec,task-clock,9,100.00,1,CPUs\n40,,cycles,9,50.00,,\n17,,slots,9,100.00,,\n",
		  "" },
		{ "",
		  "{\"counter-value\" : \"4\", \"event\" : \"a\"}\n{\"counter-value\" : \"5\", \"event\" : \"b\"}\n",
		  "" },
		{ "name,count\n", "cycles,40\nslots,17\nbranches,5\n", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		const char *head = files[i][0], *rows = files[i][1], *tail = files[i][2];
		size_t whole = nr_counts(read_text(xasprintf("%s%s%s", head, rows, tail)));

		ASSERT_GE(whole, 2);
		for (int at = 0; rows[at]; at++) {
			for (const char *stray = "x9 ,;(-?"; *stray; stray++) {
				for (int lost = 0; lost <= (rows[at] != '\n'); lost++) {
					char *text = xasprintf("%s%.*s%c%s%s", head, at, rows,
							       *stray, rows + at + lost, tail);
					char *result = read_text(text);

					EXPECT_TRUE(strstr(result, ", line ") ||
						    nr_counts(result) == whole)
					TH_LOG("%s\ngave %s", text, result);
				}
			}
		}
	}
}

TEST(bad_input_is_refused_with_its_line_and_cause)
{
	static const char *const cases[][2] = {
		{ "", "file has no counts" },
		{ "Dear all,\nno numbers today.", "file has no counts" },
		{ "5   cycles\n1,2,3   branches", "line 2: '1,2,3' is not a count of branches" },
		{ "5   cycles\n-7   branches", "line 2: a count must be a number from 0" },
		{ "5   cycles\n13\240044   branches", "line 2: '13\240044' is not a count" },
		{ "5   cycles\n1,234", "line 2: the count 1,234 has no event" },
		{ "99999999999999999999   cycles", "line 1: a count must be" },
		{ "5   cycles   (157.00%)", "line 1: the running share" },
		{ "7,,cycles,311,100.00,,\n8,,branc", "line 2: expected a count, a unit" },
		{ "7,,cycles,311,100.00,,\n8x,,branches,311,100.00,,", "line 2: expected a count" },
		{ "1.5,CPU 0,7,,cycles,311,100.00\n1.5,CPU1,7,,cycles,311,100.00",
		  "line 1: expected a count" },
		{ "5   cycles\n1.25 msec", "line 2: the count 1.25 has no event" },
		{ "{\"events\": [\n{\"name\": \"a\",", "line 2: not valid JSON: it is cut short" },
		{ "{\"schema\": \"pmustall.stat/2\", \"events\": []}", "needs a newer" },
		{ "name,count,status\na,5,guessed", "line 2: 'guessed' is not a count's status" },
		{ "{\"events\": [{\"name\": \"a\", \"count\": 5, \"status\": \"estimated\"}]}",
		  "needs its running share (in the event a)" },
		{ "5   cycles\n8.6(ms)  task-clock  # 1 CPU\n7   faults",
		  "line 2: expected a count and" },
		{ "8.6(ms)  task-clock\n7   faults", "line 1: expected a count and" },
		{ HEADER "5   cycles\nn/a   branches\n" FOOTER, "line 3: expected a count and" },
		{ "5   cycles\n6   branches   7\n", "line 2: expected a count and" },
		{ "7,,branc\n8,,cycles,311,100.00,,", "line 1: expected a count" },
		{ "7,,cycles,311,100.00,,\n8", "line 2: expected a count" },
		{ HEADER "5   cycles\n7,,cycles,311,100.00,,",
		  "line 3: this is the output of perf stat -x, after" },
		{ "5   cycles\nname,count\na,5", "line 2: this is CSV" },
		{ "{\"counter-value\" : \"5\", \"event\" : \"a\", \"pcnt-running\" : 10",
		  "cut short" },
		{ "{\"events\": [{\"name\": \"a\", \"value\": 5}]}", "has no \"count\"" },
		{ "{\"schema\": \"pmustall.report/1\", \"events\": []}", "holds no counts" },
		{ "name,count\na,1,234,567", "line 2: 4 fields under a header of 2" },
		{ "name,count,unit\na,1,234", "line 2: '234' is no unit" },
		{ "name;count;unit\na;1,234;msec", "line 2: 1,234 may be 1.234 or 1234" },
		{ "name,count\ntask-clock,1000", "line 2: task-clock may be in ns or msec" },
		{ "host,name,count\nx,a,1\ny,a,2", "line 3: a comes twice" },
		{ "time,name,count\n2,a,1\n1,b,2", "line 3: the time is missing or goes back" },
		{ "time,name,count\n2,a,1\n,b,2", "line 3: the time is missing" },
		{ "name,count,unit\ntask-clock,5,minutes", "line 2: 'minutes' is no unit" },
		{ "name,count\na,1\n,2", "line 3: expected a name" },
		{ "name,count,low\na,5,many", "line 2: low is 'many'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_NE(NULL, strstr(read_text(cases[i][0]), cases[i][1]))
		TH_LOG("%s", read_text(cases[i][0]));
	}
}

TEST(input_past_a_limit_is_refused)
{
	struct run events = run_shell("seq -f '1   r%%g' 2000 | $READER stat --from -");
	struct run line = run_shell("head -c 70000 /dev/zero | tr '\\0' 1 | $READER stat --from -");
	struct run binary = run_reader("stat", "--from", reader_path());

	EXPECT_NE(NULL, strstr(events.err, "line 1025: more than 1024 events"));
	EXPECT_NE(NULL, strstr(line.err, "line 1: longer than"));
	EXPECT_NE(NULL, strstr(binary.err, "not text"));
	EXPECT_NE(NULL, strstr(run_reader("stat", "--from",
					  SOURCE_PATH("selftests/data/traces/specimen.data"))
				       .err,
			       "'pmustall-read report' reads it"));
	EXPECT_TRUE(events.status == 1 && line.status == 1 && binary.status == 1);
}

TEST(a_group_ends_at_another_share_or_a_repeated_name)
{
	static const unsigned int groups[] = { 1, 1, 2, 2, 3 };
	const char *path = scratch_text(
		"in",
		"1   a (50.00%)\n1   b (50.00%)\n1   A (50.00%)\n1   c (50.00%)\n1   d (49.99%)");
	struct json_object *result = parse_json(run_reader("stat", "--json", "--from", path).out);

	for (int i = 0; i < ARRAY_SIZE(groups); i++)
		EXPECT_EQ(groups[i], json_u64_at(result, "/events/%d/group", i));
}

struct spelling {
	const char *group, *separator; /* no separator: for people */
	char mark;
};

static void print_grouped(FILE *out, uint64_t value, const char *group)
{
	char digits[24];
	int nr = snprintf(digits, sizeof(digits), "%" PRIu64, value);

	for (int i = 0; i < nr; i++)
		fprintf(out, "%s%c", i && (nr - i) % 3 == 0 ? group : "", digits[i]);
}

static void print_row(FILE *out, struct spelling as, int second, const char *name, uint64_t value,
		      int share)
{
	const char *gap = as.separator ?: "   ";

	if (second)
		fprintf(out, "%6d.000000000%s", second, gap);
	print_grouped(out, value, as.separator ? "" : as.group);
	if (as.separator)
		fprintf(out, "%s%s%s%s%d%s%d%c%02d%s%s\n", gap, gap, name, gap, 1000 + share, gap,
			share / 100, as.mark, share % 100, gap, gap);
	else
		fprintf(out, "      %s  #  1%c234 GHz  (%d%c%02d%%)\n", name, as.mark, share / 100,
			as.mark, share % 100);
}

/* A random file as perf would write it, and what it holds. */
static void make_up(char **text, char **expected)
{
	static const char *const groups[] = { "", ",", ".", " ", "'", "\u202f" };
	static const char *const separators[] = { NULL, NULL, NULL, ",", ";", "\t", " ;", "|" };
	static const char *const names[] = { "cycles:u", "r01c2", "L1-dcache-loads",
					     "UOPS_ISSUED.ANY", "cpu/event=0x3c,cmask=2,inv/k" };
	struct spelling as = { groups[lrand48() % 6], separators[lrand48() % 8], '.' };
	int intervals = (int)(lrand48() % 3);
	size_t sizes[2];
	FILE *file = open_memstream(text, &sizes[0]), *truth = open_memstream(expected, &sizes[1]);

	fputs(START, file);
	if (*as.group == '.' || (*as.group != ',' && lrand48() % 2))
		as.mark = ',';
	for (int second = !!intervals; second <= intervals; second++) {
		if (second)
			fprintf(truth, "%d000000000|", second);
		for (long left = 1 + lrand48() % 6; left--;) {
			const char *name = names[lrand48() % ARRAY_SIZE(names)];
			uint64_t value = (uint64_t)pow(10, 15 * drand48()) - 1;
			int share = (int)(lrand48() % 2 ? 10000 : 1 + lrand48() % 9999);

			print_row(file, as, second, name, value, share);
			fprintf(truth, share < 10000 ? "%s=%" PRIu64 "@%.4f" : "%s=%" PRIu64, name,
				value, share / 1e4);
			fputc(left ? ' ' : '\n', truth);
		}
	}
	fclose(file);
	fclose(truth);
}

TEST(random_tables_come_back_from_perfs_formats_and_from_ours)
{
	for (int seed = 1; seed <= 3000; seed++) {
		char *text, *expected;

		srand48(seed);
		make_up(&text, &expected);
		ASSERT_STREQ(expected, read_text(text)) TH_LOG("seed %d:\n%s", seed, text);
		for (int json = 0; json < 2 && seed <= 40; json++) {
			struct run run = run_reader("stat", json ? "--json" : "--csv", "--from",
						    scratch_text("in", text));

			ASSERT_STREQ(expected, read_text(run.out)) TH_LOG("seed %d", seed);
		}
	}
}

TEST_HARNESS_MAIN
