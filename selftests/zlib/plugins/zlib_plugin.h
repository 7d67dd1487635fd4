/* SPDX-License-Identifier: MIT */
/* Declares the function that zlib_plugin.c calls. */
#ifndef PLUGIN_H
#define PLUGIN_H

/* The program has this. The plugin's constructor calls it, with the loader's lock held. */
void while_loading(void);

#endif /* PLUGIN_H */
