#include "recording/index.h"

static void index_place(Recording *recording, Id id)
{
    const PlaceRecord *place = recording_place(recording, id);
    g_array_index(recording->frame_places, Id, place->frame) = id;
    const LocationRecord *outermost = recording_location(recording, place->location);
    for (int depth = 1; outermost->caller && depth < INLINE_DEPTH_MAX; depth++)
        outermost = recording_location(recording, outermost->caller);
    Id symbol = recording_frame(recording, place->frame)->symbol;
    if (recording_symbol(recording, symbol)->size && recording_function(recording, outermost->function)->name)
        int_map_set(&recording->symbol_functions, symbol, outermost->function);
}

static void index_source_line(Recording *recording, const SourceLineRecord *line)
{
    uint64_t file = int_map_pair(line->module, line->file),
             number = int_map_get(&recording->source_files, file);
    if (!number)
        int_map_set(&recording->source_files, file, number = recording->source_files.count + 1);
    if (line->text)
        int_map_set(&recording->source_texts, int_map_pair((uint32_t)number, line->line), line->text);
}

void recording_index_new_records(Recording *recording)
{
    g_array_set_size(recording->frame_places, recording_id_limit(recording, RECORD_FRAME));
    while (recording->indexed_places + 1 < recording_id_limit(recording, RECORD_PLACE))
        index_place(recording, ++recording->indexed_places);
    while (recording->indexed_lines + 1 < recording_id_limit(recording, RECORD_SOURCE_LINE))
        index_source_line(recording, recording_source_line(recording, ++recording->indexed_lines));
}
