/* CLUDA needs no header: its names are declared for any source that uses them. */
