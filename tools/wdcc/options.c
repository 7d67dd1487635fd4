// SPDX-License-Identifier: MIT
/* Reads as much of cc's command line as it takes to divide the work into steps. */
#include <ctype.h>
#include <string.h>

#include "wdcc.h"

#define MAX_NESTING	16

static const char takes_a_word[] =
	"-A -B -D -F -I -L -MF -MJ -MQ -MT -T -U -Xassembler -Xclang -Xlinker -Xpreprocessor -e "
	"-idirafter -imacros -imultilib -include -include-pch -iprefix -iquote -isysroot -isystem "
	"-iwithprefix -iwithprefixbefore -l -mllvm -o -rpath -target -u -x -z --offload --param "
	"--sysroot";

static const char needs_no_split[] = "-E -M -MM -fsyntax-only -### --analyze --version -print-*";

/* The device's code is made before the link, which leaves these nothing to work on. */
static const char dropped[] = "-flto -flto=* -ffat-lto-objects -fno-fat-lto-objects -save-temps*";

/* Takes the next word from a file's text, in place, by gcc's rules. */
static char *next_word(char **cursor)
{
	char *from = *cursor + strspn(*cursor, " \t\r\n"), *word = from, *to = from, quote = 0;

	if (!*from)
		return NULL;
	for (; *from && (quote || !isspace((unsigned char)*from)); from++) {
		if (*from == '\\' && from[1])
			*to++ = *++from;
		else if (quote ? *from == quote : *from == '"' || *from == '\'')
			quote = quote ? 0 : *from;
		else
			*to++ = *from;
	}
	*cursor = from + !!*from;
	*to = '\0';
	return word;
}

static void expand(struct words *words, const char *word, int depth)
{
	char *cursor, *inner;

	if (word[0] != '@') {
		add_word(words, word);
		return;
	}
	if (depth == MAX_NESTING)
		die("%s includes itself", word + 1);
	cursor = read_whole(word + 1).data;
	if (starts_with(cursor, "\xef\xbb\xbf"))
		cursor += 3;
	while ((inner = next_word(&cursor)))
		expand(words, inner, depth + 1);
}

/* Replaces each @FILE by the words in it. */
struct words expand_arguments(int argc, char **argv)
{
	struct words words = { 0 };

	for (int i = 1; i < argc; i++)
		expand(&words, argv[i], 0);
	return words;
}

static void add(struct command *command, const char *word, enum role role, const char *language)
{
	command->arguments = grown(command->arguments, command->count, sizeof(struct argument));
	command->arguments[command->count++] = (struct argument){ word, role, language };
}

static void add_file(struct command *command, const char *path, const char *language)
{
	bool is_c = language ? is_among(language, "c cpp-output") :
			       is_among(strrchr(path, '.') ?: "", ".c .i");

	add(command, path, is_c ? ROLE_SOURCE : ROLE_INPUT, language);
	command->files++;
}

static void add_names(struct command *command, const char *list)
{
	char *rest = text("%s", list), *name;

	while ((name = strsep(&rest, ","))) {
		if (!*name)
			die("--offload needs the name of a function");
		add_word(&command->offload, name);
	}
}

static void add_option(struct command *command, const char *word, const char *value)
{
	bool dependency = is_among(word, "-M* -Wp,-MD,* -Wp,-MMD,*");

	if (starts_with(word, "-O"))
		command->optimise = strcmp(word, "-O0") != 0;
	if (is_among(word, "-g -g0 -g1 -g2 -g3 -ggdb* -gdwarf* -gline-* -gmlt -glldb"))
		command->debug = !is_among(word, "-g0 -ggdb0");
	command->coverage |= is_among(word, "--coverage -coverage -fprofile-arcs -ftest-coverage");
	command->link_inputs |= is_among(word, "-l* -Wl,* -Xlinker");
	command->partial |= !strcmp(word, "-r");
	command->is_static |= is_among(word, "-static -static-pie");
	command->dependencies |= is_among(word, "-MD -MMD -Wp,-MD,* -Wp,-MMD,*");
	command->dependency_file |= is_among(word, "-MF* -Wp,-MD,* -Wp,-MMD,*");
	command->dependency_target |= is_among(word, "-MT* -MQ*");

	add(command, word, dependency ? ROLE_DEPENDENCY : ROLE_OPTION, NULL);
	if (value)
		add(command, value, dependency ? ROLE_DEPENDENCY : ROLE_OPTION, NULL);
}

void parse_command(struct command *command, const struct words *words)
{
	const char *language = NULL;
	bool plain = false;

	for (size_t i = 0; i < words->count; i++) {
		const char *word = words->at[i], *value = NULL;

		if (is_among(word, takes_a_word)) {
			value = words->at[++i];
			if (!value)
				die("%s needs an argument", word);
		}
		plain |= is_among(word, needs_no_split);
		if (word[0] != '-' || !word[1])
			add_file(command, word, language);
		else if (is_among(word, "--offload --offload=*"))
			add_names(command, value ?: word + strlen("--offload="));
		else if (starts_with(word, "-o"))
			command->output = value ?: word + 2;
		else if (starts_with(word, "-x"))
			language = strcmp(value ?: word + 2, "none") ? value ?: word + 2 : NULL;
		else if (!strcmp(word, "-S"))
			command->mode = MODE_ASSEMBLY;
		else if (!strcmp(word, "-c"))
			command->mode = command->mode ?: MODE_OBJECT;
		else if (!is_among(word, dropped))
			add_option(command, word, value);
	}
	if (plain || !(command->files || (command->link_inputs && command->mode == MODE_LINK)))
		command->mode = MODE_CLANG;
}
