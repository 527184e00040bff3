/* The sizes of tables and batches, which are chosen for real work and are far too large to fuzz. */
#ifndef SL_BASE_TUNING_H
#define SL_BASE_TUNING_H

/*
 * The fuzzer is built with the @small ones. Its inputs of a few kilobytes then fill each table and
 * cross each batch, and setting the tables up does not cost a hundred times more than using them.
 */
#ifdef SL_SMALL_TABLES
#define SL_TUNED(usual, small) (small)
#else
#define SL_TUNED(usual, small) (usual)
#endif

#endif
