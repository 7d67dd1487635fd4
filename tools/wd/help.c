// SPDX-License-Identifier: MIT
/* Implements "wd --help" and "wd --version". */
#include "tool.h"

const char usage[] =
	"usage: wd [-d DEVICE] COMMAND [OPTION]... [FILE]...\n"
	"\n"
	"  list [--json]    show the accelerators\n"
	"  top              show who is using them (--once or --json: one sample)\n"
	"  monitor          print their faults, timeouts and resets as they happen\n"
	"  check NAME       test a device and its driver, and print TAP\n"
	"  cdi [-f] [FILE]  describe the devices to container runtimes; -f replaces FILE\n"
	"  sha256           print or check SHA-256 sums, as sha256sum does\n"
	"  crc32            print CRC-32 sums in the same form\n"
	"  gzip             compress FILE to FILE.gz, as gzip does\n"
	"  gunzip           restore FILE from FILE.gz; the same as gzip -d\n"
	"\n"
	"With no FILE, or with -, read standard input and write standard output.\n"
	"\n"
	"  -d, --device NAME  run on this device, on \"local\", or on the CPU with \"host\"\n"
	"                     (default: $WD_DEVICE, or the best there is)\n"
	"  -h, --help         print this summary\n"
	"  -V, --version      print the version\n"
	"For check:\n"
	"      --adapter FILE  also run jobs, through this shared object; \"wda\" is ours\n"
	"      --unbind       also unbind the device's driver under a job, and bind it again\n"
	"      --only PATTERN  run only the checks whose GROUP.NAME matches\n"
	"      --timeout SECONDS  the limit for each wait (default 20)\n"
	"For gzip and gunzip, after the command:\n"
	"  -d, --decompress   decompress\n"
	"  -c, --stdout       write to standard output, and keep FILE\n"
	"  -k, --keep         keep FILE\n"
	"  -f, --force        overwrite files, follow links, and use a terminal\n"
	"  -t, --test         only check FILE\n"
	"  -l, --list         check FILE, and print its sizes\n"
	"  -n, --no-name      do not store FILE's name and time\n"
	"  -N, --name         restore the name and time that are stored\n"
	"  -r, --recursive    process the files in directories\n"
	"  -S, --suffix SUF   use SUF in place of .gz\n"
	"  -q, --quiet        print no warnings\n"
	"  -v, --verbose      print each name, and the space saved\n"
	"      --synchronous  also sync standard output\n"
	"  -1 ... -9          from --fast to --best (default 6)\n"
	"For sha256:\n"
	"  -b, --binary       mark each name with *\n"
	"  -t, --text         do not mark it (default)\n"
	"      --tag          print SHA256 (FILE) = SUM\n"
	"  -z, --zero         end each line with NUL, and do not escape names\n"
	"  -c, --check        check the sums that FILE lists\n"
	"For sha256 -c:\n"
	"      --ignore-missing  skip files that do not exist\n"
	"      --quiet        do not print OK\n"
	"      --status       print no results\n"
	"      --strict       fail if a line is improperly formatted\n"
	"  -w, --warn         name each such line\n";

enum outcome run_help(const struct options *options, const char * const *files)
{
	fputs(usage, stdout);
	return SUCCESS;
}

enum outcome run_version(const struct options *options, const char * const *files)
{
	puts("wd (WarpDrive) " WD_VERSION);
	return SUCCESS;
}
