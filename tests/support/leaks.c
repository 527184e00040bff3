/* Leaks in other people's libraries, which LeakSanitizer should pass over. */

__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void);

/* OpenCSD 1.3.3 never frees the object in which it wraps a callback. */
const char *__lsan_default_suppressions(void)
{
	return "leak:ocsd_dt_set_gen_elem_outfn\n";
}
