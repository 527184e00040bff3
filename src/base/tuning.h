/* Sizes that change how fast a result comes, and never the result. */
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
