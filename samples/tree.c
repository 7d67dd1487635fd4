// SPDX-License-Identifier: MIT
/* The device follows the pointers of a tree that the CPU has built with malloc(). */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <wda.h>

#define NODES	10007

struct node {
	struct node *children[2];
	char key[16];
	int value;
};

static struct node *root;

static void insert(int value)
{
	struct node *node = calloc(1, sizeof(*node)), **link = &root;

	if (!node)
		err(1, "calloc");
	snprintf(node->key, sizeof(node->key), "key %d", value);
	node->value = value * value;
	while (*link)
		link = &(*link)->children[strcmp(node->key, (*link)->key) > 0];
	*link = node;
}

static WD_KERNEL const struct node *find(const struct node *node, const char *key)
{
	int order = node ? strcmp(key, node->key) : 0;

	return order ? find(node->children[order > 0], key) : node;
}

int main(void)
{
	const struct node *node;

	for (int i = 0; i < NODES; i++)
		insert(i * 4999 % NODES);
	node = find(root, "key 1234");
	if (!node)
		errx(1, "the key is missing");
	printf("%s found %d under \"%s\"\n", wda_last_device(), node->value, node->key);
}
