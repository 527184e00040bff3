/* The header of a perf.data file, in either form and byte order, and the sections that it names. */
#include "capture/perf/reader.h"

#define OLD_MAGIC "PERFFILE"

struct file_header {
	uint64_t attr_entry_size;
	struct sl_scanner attrs, data, feature_table;
	uint64_t data_offset;
	bool finished;
	uint64_t features[SL_PERF_FEATURES / 64];
};

/* What a section holds, as far as the file does. */
static struct sl_scanner section(const struct sl_perf_reader *reader, uint64_t offset,
				 uint64_t size)
{
	size_t start = SL_MIN(offset, reader->file.size), left = reader->file.size - start;

	return (struct sl_scanner){ reader->file.data + start, SL_MIN(size, left), reader->swapped,
				    size > left };
}

static struct sl_scanner take_section(const struct sl_perf_reader *reader, struct sl_scanner *table)
{
	uint64_t offset = sl_take64(table);

	return section(reader, offset, sl_take64(table));
}

static struct sl_scanner rest_of_file(const struct sl_perf_reader *reader, uint64_t offset)
{
	return section(reader, offset, reader->file.size - SL_MIN(offset, reader->file.size));
}

static bool take_attr(const struct sl_perf_reader *reader, struct file_header *header,
		      struct sl_scanner *attr, struct sl_scanner *ids)
{
	const uint64_t size = header->attr_entry_size;

	if (size < PERF_ATTR_SIZE_VER0 + sizeof(struct sl_perf_section) ||
	    size > header->attrs.left)
		return false;
	*attr = sl_take_part(&header->attrs, size - sizeof(struct sl_perf_section));
	*ids = take_section(reader, &header->attrs);
	return true;
}

/* A file that was growing has given its events already, but may have added IDs to them. */
static enum sl_status read_attrs(struct sl_perf_reader *reader, struct file_header header,
				 struct sl_error *err)
{
	/* Events do not share their IDs, so together those cannot outgrow the file. */
	size_t room_for_ids = reader->file.size;
	struct sl_scanner attr, ids;

	for (size_t event = 0; take_attr(reader, &header, &attr, &ids); event++) {
		if (ids.overrun || ids.left > room_for_ids)
			ids.left = 0;
		room_for_ids -= ids.left;
		if (event == reader->layouts.count)
			SL_TRY(sl_perf_add_event(reader, attr, ids, err));
		else
			SL_TRY(sl_perf_add_ids(reader, ids, event, err));
	}
	return SL_OK;
}

/* A big-endian recorder wrote the bits in words of its own size. Every one sets the host name's. */
static void take_feature_bits(struct sl_scanner *header, uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		words[i] = sl_take64(header);
	if (!header->swapped || words[0] & SL_BIT64(SL_FEATURE_HOSTNAME) ||
	    !(words[0] >> 32 & SL_BIT64(SL_FEATURE_HOSTNAME)))
		return;
	for (size_t i = 0; i < count; i++)
		words[i] = words[i] << 32 | words[i] >> 32;
}

static bool has_feature(const struct file_header *header, unsigned int feature)
{
	return header->features[feature / 64] & SL_BIT64(feature % 64);
}

static enum sl_status read_features(struct sl_perf_reader *reader, struct file_header header,
				    struct sl_error *err)
{
	/* Build IDs that come after the mappings were read would make second images of the files.
	 */
	const bool has_mappings = reader->capture->system.noted;

	for (unsigned int feature = 0; feature < SL_PERF_FEATURES; feature++) {
		struct sl_scanner body;

		if (!has_feature(&header, feature))
			continue;
		body = take_section(reader, &header.feature_table);
		reader->capture->losses.cut |= header.feature_table.overrun || body.overrun;
		if (feature != SL_FEATURE_BUILD_ID || !has_mappings)
			SL_TRY(sl_perf_read_feature(reader, feature, body, err));
	}
	return SL_OK;
}

/* False if the file ends inside it. */
static bool take_file_header(const struct sl_perf_reader *reader, struct sl_scanner fields,
			     uint64_t header_size, struct file_header *header)
{
	uint64_t data_size;

	*header = (struct file_header){ .attr_entry_size = sl_take64(&fields) };
	header->attrs = take_section(reader, &fields);
	header->data_offset = sl_take64(&fields);
	data_size = sl_take64(&fields);
	header->finished = data_size != 0;
	header->data = section(reader, header->data_offset, data_size ? data_size : UINT64_MAX);
	take_section(reader, &fields);
	if (fields.overrun)
		return false;
	if (!header->data.overrun && header_size >= sizeof(struct sl_perf_header)) {
		take_feature_bits(&fields, header->features, SL_COUNT(header->features));
		header->feature_table = rest_of_file(reader, header->data_offset + data_size);
	}
	return true;
}

/* The header may have been finished since the file's size was taken, or the file is being copied.
 */
static bool has_all_sections(const struct sl_perf_reader *reader, struct file_header header)
{
	bool cut = header.data.overrun || header.attrs.overrun;
	struct sl_scanner attr, ids;

	while (take_attr(reader, &header, &attr, &ids))
		cut |= ids.overrun;
	for (unsigned int feature = 0; feature < SL_PERF_FEATURES; feature++)
		if (has_feature(&header, feature))
			cut |= take_section(reader, &header.feature_table).overrun;
	return !cut && !header.feature_table.overrun;
}

static enum sl_status set_data(struct sl_perf_reader *reader, struct sl_scanner data,
			       uint64_t offset, bool may_end_early, struct sl_error *err)
{
	return sl_perf_set_segment(reader, &reader->data_segment,
				   (struct sl_perf_segment){ { data.at, data.left },
							     offset,
							     .may_end_early = may_end_early },
				   err);
}

/* The attrs are stored before the records, so they are whole once there are records to read. */
static enum sl_status read_unfinished(struct sl_perf_reader *reader, struct file_header header,
				      struct sl_error *err)
{
	SL_TRY(set_data(reader, header.data, header.data_offset, true, err));
	if (reader->layouts.count || !reader->segments.items[reader->data_segment - 1].bytes.size)
		return SL_OK;
	return read_attrs(reader, header, err);
}

static enum sl_status read_file_header(struct sl_perf_reader *reader, struct sl_scanner fields,
				       uint64_t header_size, struct sl_error *err)
{
	struct sl_capture *capture = reader->capture;
	struct file_header header;

	if (!take_file_header(reader, fields, header_size, &header))
		return capture->growing ? SL_OK
					: sl_fail(err, SL_E_FORMAT,
						  "%s ends inside its header; record it again",
						  capture->path);
	if (capture->growing && !header.finished)
		return read_unfinished(reader, header, err);
	if (capture->growing && !has_all_sections(reader, header))
		return SL_OK;
	capture->growing = false;
	capture->losses.cut |= header.data.overrun;
	SL_TRY(read_attrs(reader, header, err));
	SL_TRY(read_features(reader, header, err));
	return set_data(reader, header.data, header.data_offset, header.data.overrun, err);
}

static bool has_magic(const struct sl_file *file, uint64_t magic)
{
	return file->size >= sizeof(magic) && sl_load64(file->data) == magic;
}

bool sl_perf_has_magic(const struct sl_file *file)
{
	return has_magic(file, SL_PERF_MAGIC) ||
	       has_magic(file, __builtin_bswap64(SL_PERF_MAGIC)) ||
	       has_magic(file, sl_load64(OLD_MAGIC));
}

enum sl_status sl_perf_read_header(struct sl_perf_reader *reader, struct sl_error *err)
{
	struct sl_scanner header;
	uint64_t size;

	reader->swapped = has_magic(&reader->file, __builtin_bswap64(SL_PERF_MAGIC));
	if (has_magic(&reader->file, sl_load64(OLD_MAGIC)))
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "%s is from a perf older than 3.4; convert it with 'perf inject'",
			       reader->capture->path);
	if (!sl_perf_has_magic(&reader->file))
		return sl_fail(err, SL_E_FORMAT, "%s holds no perf.data", reader->capture->path);
	header = rest_of_file(reader, sizeof(uint64_t));
	size = sl_take64(&header);
	reader->is_pipe = size == SL_PERF_PIPE_HEADER;
	return reader->is_pipe ? set_data(reader, header, size, true, err)
			       : read_file_header(reader, header, size, err);
}
