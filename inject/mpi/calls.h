// The MPI functions that are measured, from which all their wrappers are made. Those that only ask or build
// something within a process, as MPI_Comm_rank does, are left alone.
//
// X(name, name in Fortran, kind of activity, rule, arguments). The rule is in rules.h. An argument is one of:
//
//   b n t  the buffer, count and type that are sent    B N T  those that are received
//   v w    arrays of such counts and types             V W    the same
//   d g    the destination and its tag                 s G    the source and its tag
//   c x    the communicator; the window                C      where one is put, or freed
//   o      the root                                    O      the operation
//   r p    where a request goes; a persistent one      m      where a message is
//   k R    the number of requests, and their array     i K I  where an index goes, their number, their array
//   S A    a status, and an array of them              F      where a flag goes
//   q      the number of partitions                    .      anything else
#pragma once

// clang-format off
#define MPI_CALLS(X) \
    X(Init, init, INIT, init, "..") \
    X(Init_thread, init_thread, INIT, init, "....") \
    X(Finalize, finalize, FINALIZE, finalize, "") \
    X(Abort, abort, FINALIZE, abort, "..") \
    /* Point to point */ \
    X(Send, send, SEND, message, ".ntdgc") \
    X(Bsend, bsend, SEND, message, ".ntdgc") \
    X(Rsend, rsend, SEND, message, ".ntdgc") \
    X(Ssend, ssend, SEND, message, ".ntdgc") \
    X(Isend, isend, POST, message, ".ntdgcr") \
    X(Ibsend, ibsend, POST, message, ".ntdgcr") \
    X(Irsend, irsend, POST, message, ".ntdgcr") \
    X(Issend, issend, POST, message, ".ntdgcr") \
    X(Send_init, send_init, SETUP, message, ".ntdgcp") \
    X(Bsend_init, bsend_init, SETUP, message, ".ntdgcp") \
    X(Rsend_init, rsend_init, SETUP, message, ".ntdgcp") \
    X(Ssend_init, ssend_init, SETUP, message, ".ntdgcp") \
    X(Recv, recv, RECEIVE, message, "...sGcS") \
    X(Irecv, irecv, POST, message, "...sGcr") \
    X(Recv_init, recv_init, SETUP, message, "...sGcp") \
    X(Sendrecv, sendrecv, EXCHANGE, message, ".ntdg...sGcS") \
    X(Sendrecv_replace, sendrecv_replace, EXCHANGE, message, ".ntdgsGcS") \
    X(Isendrecv, isendrecv, POST, message, ".ntdg...sGcr") \
    X(Isendrecv_replace, isendrecv_replace, POST, message, ".ntdgsGcr") \
    X(Probe, probe, PROBE, probe, "sGcS") \
    X(Iprobe, iprobe, POLL, probe, "sGcFS") \
    X(Mprobe, mprobe, PROBE, probe, "sGcmS") \
    X(Improbe, improbe, POLL, probe, "sGcFmS") \
    X(Mrecv, mrecv, RECEIVE, matched, "...mS") \
    X(Imrecv, imrecv, POST, matched, "...mr") \
    X(Buffer_detach, buffer_detach, WAIT, plain, "..") \
    X(Psend_init, psend_init, SETUP, partitioned, ".qntdgc.p") \
    X(Precv_init, precv_init, SETUP, partitioned, "....sGc.p") \
    X(Pready, pready, POST, plain, "..") \
    X(Pready_range, pready_range, POST, plain, "...") \
    X(Pready_list, pready_list, POST, plain, "...") \
    X(Parrived, parrived, POLL, plain, "...") \
    /* Requests */ \
    X(Start, start, POST, start, "R") \
    X(Startall, startall, POST, start, "kR") \
    X(Cancel, cancel, POST, plain, ".") \
    X(Request_free, request_free, SETUP, forget, "R") \
    X(Wait, wait, WAIT, complete, "RS") \
    X(Waitall, waitall, WAIT, complete, "kRA") \
    X(Waitany, waitany, WAIT, complete, "kRiS") \
    X(Waitsome, waitsome, WAIT, complete, "kRKIA") \
    X(Test, test, POLL, complete, "RFS") \
    X(Testall, testall, POLL, complete, "kRFA") \
    X(Testany, testany, POLL, complete, "kRiFS") \
    X(Testsome, testsome, POLL, complete, "kRKIA") \
    X(Request_get_status, request_get_status, POLL, plain, "...") \
    /* Collectives */ \
    X(Barrier, barrier, BARRIER, meeting, "c") \
    X(Ibarrier, ibarrier, BARRIER, meeting, "cr") \
    X(Barrier_init, barrier_init, SETUP, meeting, "c.p") \
    X(Bcast, bcast, ONE_TO_ALL, broadcast, ".ntoc") \
    X(Ibcast, ibcast, ONE_TO_ALL, broadcast, ".ntocr") \
    X(Bcast_init, bcast_init, SETUP, broadcast, ".ntoc.p") \
    X(Scatter, scatter, ONE_TO_ALL, scatter, ".ntBNToc") \
    X(Iscatter, iscatter, ONE_TO_ALL, scatter, ".ntBNTocr") \
    X(Scatter_init, scatter_init, SETUP, scatter, ".ntBNToc.p") \
    X(Scatterv, scatterv, ONE_TO_ALL, scatter, ".v.tBNToc") \
    X(Iscatterv, iscatterv, ONE_TO_ALL, scatter, ".v.tBNTocr") \
    X(Scatterv_init, scatterv_init, SETUP, scatter, ".v.tBNToc.p") \
    X(Gather, gather, ALL_TO_ONE, gather, "bnt.NToc") \
    X(Igather, igather, ALL_TO_ONE, gather, "bnt.NTocr") \
    X(Gather_init, gather_init, SETUP, gather, "bnt.NToc.p") \
    X(Gatherv, gatherv, ALL_TO_ONE, gather, "bnt.V.Toc") \
    X(Igatherv, igatherv, ALL_TO_ONE, gather, "bnt.V.Tocr") \
    X(Gatherv_init, gatherv_init, SETUP, gather, "bnt.V.Toc.p") \
    X(Reduce, reduce, ALL_TO_ONE, reduce, "..nt.oc") \
    X(Ireduce, ireduce, ALL_TO_ONE, reduce, "..nt.ocr") \
    X(Reduce_init, reduce_init, SETUP, reduce, "..nt.oc.p") \
    X(Allreduce, allreduce, ALL_TO_ALL, reduce, "..nt.c") \
    X(Iallreduce, iallreduce, ALL_TO_ALL, reduce, "..nt.cr") \
    X(Allreduce_init, allreduce_init, SETUP, reduce, "..nt.c.p") \
    X(Allgather, allgather, ALL_TO_ALL, gather, "bnt.NTc") \
    X(Iallgather, iallgather, ALL_TO_ALL, gather, "bnt.NTcr") \
    X(Allgather_init, allgather_init, SETUP, gather, "bnt.NTc.p") \
    X(Allgatherv, allgatherv, ALL_TO_ALL, gather, "bnt.V.Tc") \
    X(Iallgatherv, iallgatherv, ALL_TO_ALL, gather, "bnt.V.Tcr") \
    X(Allgatherv_init, allgatherv_init, SETUP, gather, "bnt.V.Tc.p") \
    X(Alltoall, alltoall, ALL_TO_ALL, exchange, "bnt.NTc") \
    X(Ialltoall, ialltoall, ALL_TO_ALL, exchange, "bnt.NTcr") \
    X(Alltoall_init, alltoall_init, SETUP, exchange, "bnt.NTc.p") \
    X(Alltoallv, alltoallv, ALL_TO_ALL, exchange, "bv.t.V.Tc") \
    X(Ialltoallv, ialltoallv, ALL_TO_ALL, exchange, "bv.t.V.Tcr") \
    X(Alltoallv_init, alltoallv_init, SETUP, exchange, "bv.t.V.Tc.p") \
    X(Alltoallw, alltoallw, ALL_TO_ALL, exchange, "bv.w.V.Wc") \
    X(Ialltoallw, ialltoallw, ALL_TO_ALL, exchange, "bv.w.V.Wcr") \
    X(Alltoallw_init, alltoallw_init, SETUP, exchange, "bv.w.V.Wc.p") \
    X(Reduce_scatter, reduce_scatter, ALL_TO_ALL, reduce_scatter, "..VT.c") \
    X(Ireduce_scatter, ireduce_scatter, ALL_TO_ALL, reduce_scatter, "..VT.cr") \
    X(Reduce_scatter_init, reduce_scatter_init, SETUP, reduce_scatter, "..VT.c.p") \
    X(Reduce_scatter_block, reduce_scatter_block, ALL_TO_ALL, reduce_scatter, "..NT.c") \
    X(Ireduce_scatter_block, ireduce_scatter_block, ALL_TO_ALL, reduce_scatter, "..NT.cr") \
    X(Reduce_scatter_block_init, reduce_scatter_block_init, SETUP, reduce_scatter, "..NT.c.p") \
    X(Scan, scan, SOME_TO_SOME, reduce, "..nt.c") \
    X(Iscan, iscan, SOME_TO_SOME, reduce, "..nt.cr") \
    X(Scan_init, scan_init, SETUP, reduce, "..nt.c.p") \
    X(Exscan, exscan, SOME_TO_SOME, reduce, "..nt.c") \
    X(Iexscan, iexscan, SOME_TO_SOME, reduce, "..nt.cr") \
    X(Exscan_init, exscan_init, SETUP, reduce, "..nt.c.p") \
    X(Neighbor_allgather, neighbor_allgather, SOME_TO_SOME, neighbour_gather, ".nt.NTc") \
    X(Ineighbor_allgather, ineighbor_allgather, SOME_TO_SOME, neighbour_gather, ".nt.NTcr") \
    X(Neighbor_allgather_init, neighbor_allgather_init, SETUP, neighbour_gather, ".nt.NTc.p") \
    X(Neighbor_allgatherv, neighbor_allgatherv, SOME_TO_SOME, neighbour_gather, ".nt.V.Tc") \
    X(Ineighbor_allgatherv, ineighbor_allgatherv, SOME_TO_SOME, neighbour_gather, ".nt.V.Tcr") \
    X(Neighbor_allgatherv_init, neighbor_allgatherv_init, SETUP, neighbour_gather, ".nt.V.Tc.p") \
    X(Neighbor_alltoall, neighbor_alltoall, SOME_TO_SOME, neighbour_exchange, ".nt.NTc") \
    X(Ineighbor_alltoall, ineighbor_alltoall, SOME_TO_SOME, neighbour_exchange, ".nt.NTcr") \
    X(Neighbor_alltoall_init, neighbor_alltoall_init, SETUP, neighbour_exchange, ".nt.NTc.p") \
    X(Neighbor_alltoallv, neighbor_alltoallv, SOME_TO_SOME, neighbour_exchange, ".v.t.V.Tc") \
    X(Ineighbor_alltoallv, ineighbor_alltoallv, SOME_TO_SOME, neighbour_exchange, ".v.t.V.Tcr") \
    X(Neighbor_alltoallv_init, neighbor_alltoallv_init, SETUP, neighbour_exchange, ".v.t.V.Tc.p") \
    X(Neighbor_alltoallw, neighbor_alltoallw, SOME_TO_SOME, neighbour_exchange, ".v.w.V.Wc") \
    X(Ineighbor_alltoallw, ineighbor_alltoallw, SOME_TO_SOME, neighbour_exchange, ".v.w.V.Wcr") \
    X(Neighbor_alltoallw_init, neighbor_alltoallw_init, SETUP, neighbour_exchange, ".v.w.V.Wc.p") \
    /* Communicators */ \
    X(Comm_dup, comm_dup, SETUP, copy, "cC") \
    X(Comm_dup_with_info, comm_dup_with_info, SETUP, copy, "c.C") \
    X(Comm_idup, comm_idup, SETUP, copy, "cCr") \
    X(Comm_idup_with_info, comm_idup_with_info, SETUP, copy, "c.Cr") \
    X(Comm_create, comm_create, SETUP, make, "c.C") \
    X(Comm_split, comm_split, SETUP, make, "c..C") \
    X(Comm_split_type, comm_split_type, SETUP, make, "c...C") \
    X(Cart_create, cart_create, SETUP, make, "c....C") \
    X(Cart_sub, cart_sub, SETUP, make, "c.C") \
    X(Graph_create, graph_create, SETUP, make, "c....C") \
    X(Dist_graph_create, dist_graph_create, SETUP, make, "c.......C") \
    X(Dist_graph_create_adjacent, dist_graph_create_adjacent, SETUP, make, "c........C") \
    X(Intercomm_merge, intercomm_merge, SETUP, make, "c.C") \
    X(Comm_create_group, comm_create_group, SETUP, make, "...C") \
    X(Intercomm_create, intercomm_create, SETUP, make, ".....C") \
    X(Comm_accept, comm_accept, SETUP, make, "....C") \
    X(Comm_connect, comm_connect, SETUP, make, "....C") \
    X(Comm_spawn, comm_spawn, SETUP, make, "......C.") \
    X(Comm_spawn_multiple, comm_spawn_multiple, SETUP, make, ".......C.") \
    X(Comm_free, comm_free, SETUP, free, "C") \
    X(Comm_disconnect, comm_disconnect, SETUP, free, "C") \
    /* Windows */ \
    X(Win_create, win_create, SETUP, copy, "....cC") \
    X(Win_allocate, win_allocate, SETUP, copy, "...c.C") \
    X(Win_allocate_shared, win_allocate_shared, SETUP, copy, "...c.C") \
    X(Win_create_dynamic, win_create_dynamic, SETUP, copy, ".cC") \
    X(Win_free, win_free, SETUP, free, "C") \
    X(Put, put, ONE_SIDED, put, ".ntd...x") \
    X(Rput, rput, ONE_SIDED, put, ".ntd...x.") \
    X(Get, get, ONE_SIDED, get, ".NTd...x") \
    X(Rget, rget, ONE_SIDED, get, ".NTd...x.") \
    X(Accumulate, accumulate, ONE_SIDED, put, ".ntd....x") \
    X(Raccumulate, raccumulate, ONE_SIDED, put, ".ntd....x.") \
    X(Get_accumulate, get_accumulate, ONE_SIDED, fetch, ".nt.NTd...Ox") \
    X(Rget_accumulate, rget_accumulate, ONE_SIDED, fetch, ".nt.NTd...Ox.") \
    X(Fetch_and_op, fetch_and_op, ONE_SIDED, fetch, "..td.Ox") \
    X(Compare_and_swap, compare_and_swap, ONE_SIDED, fetch, "...td.x") \
    X(Win_fence, win_fence, WINDOW_SYNC, meeting, ".x") \
    X(Win_lock, win_lock, WINDOW_SYNC, plain, "....") \
    X(Win_unlock, win_unlock, WINDOW_SYNC, plain, "..") \
    X(Win_lock_all, win_lock_all, WINDOW_SYNC, plain, "..") \
    X(Win_unlock_all, win_unlock_all, WINDOW_SYNC, plain, ".") \
    X(Win_flush, win_flush, WINDOW_SYNC, plain, "..") \
    X(Win_flush_all, win_flush_all, WINDOW_SYNC, plain, ".") \
    X(Win_flush_local, win_flush_local, WINDOW_SYNC, plain, "..") \
    X(Win_flush_local_all, win_flush_local_all, WINDOW_SYNC, plain, ".") \
    X(Win_sync, win_sync, WINDOW_SYNC, plain, ".") \
    X(Win_post, win_post, WINDOW_SYNC, plain, "...") \
    X(Win_start, win_start, WINDOW_SYNC, plain, "...") \
    X(Win_complete, win_complete, WINDOW_SYNC, plain, ".") \
    X(Win_wait, win_wait, WINDOW_SYNC, plain, ".") \
    X(Win_test, win_test, POLL, plain, "..") \
    /* Files */ \
    X(File_open, file_open, FILE, plain, ".....") \
    X(File_close, file_close, FILE, plain, ".") \
    X(File_delete, file_delete, FILE, plain, "..") \
    X(File_sync, file_sync, FILE, plain, ".") \
    X(File_set_view, file_set_view, FILE, plain, "......") \
    X(File_set_size, file_set_size, FILE, plain, "..") \
    X(File_set_info, file_set_info, FILE, plain, "..") \
    X(File_set_atomicity, file_set_atomicity, FILE, plain, "..") \
    X(File_preallocate, file_preallocate, FILE, plain, "..") \
    X(File_get_size, file_get_size, FILE, plain, "..") \
    X(File_seek, file_seek, FILE, plain, "...") \
    X(File_seek_shared, file_seek_shared, FILE, plain, "...") \
    X(File_get_position_shared, file_get_position_shared, FILE, plain, "..") \
    X(File_read, file_read, FILE, file, "....S") \
    X(File_iread, file_iread, FILE, file, "....r") \
    X(File_read_all, file_read_all, FILE, file, "....S") \
    X(File_iread_all, file_iread_all, FILE, file, "....r") \
    X(File_read_at, file_read_at, FILE, file, ".....S") \
    X(File_iread_at, file_iread_at, FILE, file, ".....r") \
    X(File_read_at_all, file_read_at_all, FILE, file, ".....S") \
    X(File_iread_at_all, file_iread_at_all, FILE, file, ".....r") \
    X(File_read_shared, file_read_shared, FILE, file, "....S") \
    X(File_iread_shared, file_iread_shared, FILE, file, "....r") \
    X(File_read_ordered, file_read_ordered, FILE, file, "....S") \
    X(File_read_all_begin, file_read_all_begin, FILE, plain, "....") \
    X(File_read_all_end, file_read_all_end, FILE, file, "..S") \
    X(File_read_at_all_begin, file_read_at_all_begin, FILE, plain, ".....") \
    X(File_read_at_all_end, file_read_at_all_end, FILE, file, "..S") \
    X(File_read_ordered_begin, file_read_ordered_begin, FILE, plain, "....") \
    X(File_read_ordered_end, file_read_ordered_end, FILE, file, "..S") \
    X(File_write, file_write, FILE, file, "....S") \
    X(File_iwrite, file_iwrite, FILE, file, "....r") \
    X(File_write_all, file_write_all, FILE, file, "....S") \
    X(File_iwrite_all, file_iwrite_all, FILE, file, "....r") \
    X(File_write_at, file_write_at, FILE, file, ".....S") \
    X(File_iwrite_at, file_iwrite_at, FILE, file, ".....r") \
    X(File_write_at_all, file_write_at_all, FILE, file, ".....S") \
    X(File_iwrite_at_all, file_iwrite_at_all, FILE, file, ".....r") \
    X(File_write_shared, file_write_shared, FILE, file, "....S") \
    X(File_iwrite_shared, file_iwrite_shared, FILE, file, "....r") \
    X(File_write_ordered, file_write_ordered, FILE, file, "....S") \
    X(File_write_all_begin, file_write_all_begin, FILE, plain, "....") \
    X(File_write_all_end, file_write_all_end, FILE, file, "..S") \
    X(File_write_at_all_begin, file_write_at_all_begin, FILE, plain, ".....") \
    X(File_write_at_all_end, file_write_at_all_end, FILE, file, "..S") \
    X(File_write_ordered_begin, file_write_ordered_begin, FILE, plain, "....") \
    X(File_write_ordered_end, file_write_ordered_end, FILE, file, "..S")
// clang-format on
