<abi-corpus version='2.1' architecture='elf-amd-x86_64' soname='libsuet.so.1'>
  <elf-function-symbols>
    <elf-symbol name='suet_ack_async_event' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_ack_cq_events' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_ah_to_ah_ex' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_alloc_job' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_alloc_offload_mr' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_alloc_pd' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_allow_peers' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_attach_mr' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_cancel_recv' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_close_device' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_cm_accept' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_cm_close' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_cm_connect' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_cm_destroy_id' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_cm_disconnect' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_cm_event_str' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_cm_get_event' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_cm_open' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_cm_reject' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_cq_ex_to_cq' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_create_ah' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_create_ah_ex' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_create_ah_from_wc' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_create_comp_channel' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_create_cq' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_create_cq_ex' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_create_jkey' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_create_qp' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_create_qp_ex' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_create_srq' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_dealloc_job' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_dealloc_pd' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_dereg_mr' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_destroy_ah' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_destroy_comp_channel' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_destroy_cq' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_destroy_jkey' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_destroy_qp' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_destroy_srq' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_detach_mr' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_drain_qp' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_end_poll' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_event_type_str' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_export_job' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_find_job' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_fork_init' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_free_device_list' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_free_report' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_get_async_event' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_get_cq_event' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_get_device_guid' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_get_device_index' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_get_device_list' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_get_device_name' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_import_job' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_init_ah_from_wc' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_insert_addr' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_interrupt_cq' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_is_fork_initialized' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_join_job' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_last_error' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_modify_qp' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_modify_srq' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_next_poll' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_offer_job' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_open_device' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_open_device_ex' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_peek' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_poll_cq' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_poll_cq_ex' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_port_state_str' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_post_recv64' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_post_recv' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_post_recv_ex' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_post_send' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_post_srq_recv' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_qp_to_qp_ex' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_query_addr' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_query_context' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_query_counter' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_query_device' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_query_device_sized' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_query_gid' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_query_gid_ex' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_query_gid_table' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_query_job' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_query_pkey' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_query_port' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_query_qp' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_query_qp_limits' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_query_qp_semantics' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_query_srq' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_read_capture' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_reg_mr' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_reg_mr_ex' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_reg_mr_iova' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_remove_addr' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_report_context' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_report_device' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_req_notify_cq' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_rereg_mr' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_resize_cq' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_resolve_addr' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_select_gid' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_set_log' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_set_qp_limits' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_start_capture' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_start_poll' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_stop_capture' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_version' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wait_async_event' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wait_cq' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wc_cause_remedy' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wc_cause_str' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wc_status_str' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_abort' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_atomic' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_atomic_cmp_swp' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_atomic_fetch_add' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_chain_read' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_chain_write' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_chain_write_imm64' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_complete' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_rdma_read64' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_rdma_read' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_rdma_write64' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_rdma_write64_imm64' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_rdma_write64_imm' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_rdma_write' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_rdma_write_imm64' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_rdma_write_imm' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_send' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_send_imm64' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_send_imm' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_send_tagged' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_send_tagged_imm64' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_set_inline_data' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_set_inline_data_list' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_set_job_key' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_set_pieces' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_set_ru_addr' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_set_sge64' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_set_sge64_list' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_set_sge' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_set_sge_list' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_set_stride' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_set_ud_addr' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='suet_wr_start' version='SUET_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <abi-instr address-size='64' path='user/verbs/address.c' language='LANG_C11'>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='512' id='59daf3ef'>
      <subrange length='64' type-id='f0981eeb' id='b10be967'/>
    </array-type-def>
    <enum-decl name='suet_node_type' id='59e40bf7'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_NODE_UNKNOWN' value='-1'/>
      <enumerator name='SUET_NODE_CA' value='1'/>
    </enum-decl>
    <enum-decl name='suet_transport_type' id='b21361b4'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_TRANSPORT_UNKNOWN' value='-1'/>
      <enumerator name='SUET_TRANSPORT_IB' value='0'/>
      <enumerator name='SUET_TRANSPORT_IWARP' value='1'/>
    </enum-decl>
    <enum-decl name='suet_wc_opcode' id='396c1007'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_WC_SEND' value='0'/>
      <enumerator name='SUET_WC_RDMA_WRITE' value='1'/>
      <enumerator name='SUET_WC_RDMA_READ' value='2'/>
      <enumerator name='SUET_WC_COMP_SWAP' value='3'/>
      <enumerator name='SUET_WC_FETCH_ADD' value='4'/>
      <enumerator name='SUET_WC_BIND_MW' value='5'/>
      <enumerator name='SUET_WC_LOCAL_INV' value='6'/>
      <enumerator name='SUET_WC_ATOMIC' value='64'/>
      <enumerator name='SUET_WC_RECV' value='128'/>
      <enumerator name='SUET_WC_RECV_RDMA_WITH_IMM' value='129'/>
    </enum-decl>
    <enum-decl name='suet_wc_status' id='60ad4ccf'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_WC_SUCCESS' value='0'/>
      <enumerator name='SUET_WC_LOC_LEN_ERR' value='1'/>
      <enumerator name='SUET_WC_LOC_QP_OP_ERR' value='2'/>
      <enumerator name='SUET_WC_LOC_EEC_OP_ERR' value='3'/>
      <enumerator name='SUET_WC_LOC_PROT_ERR' value='4'/>
      <enumerator name='SUET_WC_WR_FLUSH_ERR' value='5'/>
      <enumerator name='SUET_WC_MW_BIND_ERR' value='6'/>
      <enumerator name='SUET_WC_BAD_RESP_ERR' value='7'/>
      <enumerator name='SUET_WC_LOC_ACCESS_ERR' value='8'/>
      <enumerator name='SUET_WC_REM_INV_REQ_ERR' value='9'/>
      <enumerator name='SUET_WC_REM_ACCESS_ERR' value='10'/>
      <enumerator name='SUET_WC_REM_OP_ERR' value='11'/>
      <enumerator name='SUET_WC_RETRY_EXC_ERR' value='12'/>
      <enumerator name='SUET_WC_RNR_RETRY_EXC_ERR' value='13'/>
      <enumerator name='SUET_WC_LOC_RDD_VIOL_ERR' value='14'/>
      <enumerator name='SUET_WC_REM_INV_RD_REQ_ERR' value='15'/>
      <enumerator name='SUET_WC_REM_ABORT_ERR' value='16'/>
      <enumerator name='SUET_WC_INV_EECN_ERR' value='17'/>
      <enumerator name='SUET_WC_INV_EEC_STATE_ERR' value='18'/>
      <enumerator name='SUET_WC_FATAL_ERR' value='19'/>
      <enumerator name='SUET_WC_RESP_TIMEOUT_ERR' value='20'/>
      <enumerator name='SUET_WC_GENERAL_ERR' value='21'/>
    </enum-decl>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <class-decl name='suet_ah' size-in-bits='192' is-struct='yes' visibility='default' id='03948fc8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='context' type-id='ced2314e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='pd' type-id='6ebb3265' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='handle' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_ah_attr' size-in-bits='256' is-struct='yes' visibility='default' id='f53c2b82'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='grh' type-id='6c281344' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='dlid' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='208'>
        <var-decl name='sl' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='216'>
        <var-decl name='src_path_bits' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='static_rate' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='232'>
        <var-decl name='is_global' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='240'>
        <var-decl name='port_num' type-id='b96825af' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_ah_attr_ex' size-in-bits='320' is-struct='yes' visibility='default' id='12e06d7a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='ah_attr' type-id='f53c2b82' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='remote_qpn' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_ah_ex' size-in-bits='256' is-struct='yes' visibility='default' id='1ad8eb98'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='ah_base' type-id='03948fc8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='remote_qpn' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_context' size-in-bits='128' is-struct='yes' visibility='default' id='27899338'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='device' type-id='dc69a5b7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='async_fd' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='num_comp_vectors' type-id='95e97e5e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_device' size-in-bits='608' is-struct='yes' visibility='default' id='48d9579f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='node_type' type-id='59e40bf7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='transport_type' type-id='b21361b4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='59daf3ef' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='ifindex' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_global_route' size-in-bits='192' is-struct='yes' visibility='default' id='6c281344'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='dgid' type-id='2b6901f2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='flow_label' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='sgid_index' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='168'>
        <var-decl name='hop_limit' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='176'>
        <var-decl name='traffic_class' type-id='b96825af' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_grh' size-in-bits='320' is-struct='yes' visibility='default' id='f055a908'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='version_tclass_flow' type-id='78a133c2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='paylen' type-id='84a5c3d4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='48'>
        <var-decl name='next_hdr' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='56'>
        <var-decl name='hop_limit' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='sgid' type-id='2b6901f2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='dgid' type-id='2b6901f2' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_pd' size-in-bits='128' is-struct='yes' visibility='default' id='056fc215'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='context' type-id='ced2314e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='handle' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_wc' size-in-bits='384' is-struct='yes' visibility='default' id='fe7c8303'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='wr_id' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='status' type-id='60ad4ccf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='opcode' type-id='396c1007' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='vendor_err' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='byte_len' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='' type-id='ac5ab595' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='qp_num' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='src_qp' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='wc_flags' type-id='f0981eec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='pkey_index' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='336'>
        <var-decl name='slid' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='sl' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='360'>
        <var-decl name='dlid_path_bits' type-id='b96825af' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f72'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='subnet_prefix' type-id='0899c7ad' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='interface_id' type-id='0899c7ad' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__be16' type-id='d315442e' id='84a5c3d4'/>
    <typedef-decl name='__be32' type-id='3f1a6b60' id='78a133c2'/>
    <typedef-decl name='__be64' type-id='d3130597' id='0899c7ad'/>
    <typedef-decl name='__u16' type-id='f0981eed' id='d315442e'/>
    <typedef-decl name='__u32' type-id='f0981eec' id='3f1a6b60'/>
    <typedef-decl name='__u64' type-id='f0981eee' id='d3130597'/>
    <typedef-decl name='__uint16_t' type-id='f0981eed' id='253c2d2a'/>
    <typedef-decl name='__uint32_t' type-id='f0981eec' id='62f1140c'/>
    <typedef-decl name='__uint64_t' type-id='f0981eeb' id='8910171f'/>
    <typedef-decl name='__uint8_t' type-id='002ac4a6' id='c51d6389'/>
    <typedef-decl name='uint16_t' type-id='253c2d2a' id='149c6638'/>
    <typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <typedef-decl name='uint8_t' type-id='c51d6389' id='b96825af'/>
    <array-type-def dimensions='1' type-id='b96825af' size-in-bits='128' id='fa9986a5'>
      <subrange length='16' type-id='f0981eeb' id='848d0938'/>
    </array-type-def>
    <union-decl name='suet_gid' size-in-bits='128' visibility='default' id='2b6901f2'>
      <data-member access='public'>
        <var-decl name='raw' type-id='fa9986a5' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='global' type-id='e7f43f72' visibility='default'/>
      </data-member>
    </union-decl>
    <union-decl name='__anonymous_union__' size-in-bits='32' is-anonymous='yes' visibility='default' id='ac5ab595'>
      <data-member access='public'>
        <var-decl name='imm_data' type-id='78a133c2' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='invalidated_rkey' type-id='8f92235e' visibility='default'/>
      </data-member>
    </union-decl>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <type-decl name='unsigned char' size-in-bits='8' id='002ac4a6'/>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eec'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
    <type-decl name='unsigned long long int' size-in-bits='64' id='f0981eee'/>
    <type-decl name='unsigned short int' size-in-bits='16' id='f0981eed'/>
    <qualified-type-def type-id='f53c2b82' const='yes' id='e923fee7'/>
    <pointer-type-def type-id='e923fee7' size-in-bits='64' id='d0aa1cb7'/>
    <pointer-type-def type-id='03948fc8' size-in-bits='64' id='480e0d6e'/>
    <pointer-type-def type-id='f53c2b82' size-in-bits='64' id='c17242e0'/>
    <pointer-type-def type-id='12e06d7a' size-in-bits='64' id='3f0005a8'/>
    <pointer-type-def type-id='1ad8eb98' size-in-bits='64' id='805daf8e'/>
    <pointer-type-def type-id='27899338' size-in-bits='64' id='ced2314e'/>
    <pointer-type-def type-id='48d9579f' size-in-bits='64' id='dc69a5b7'/>
    <pointer-type-def type-id='f055a908' size-in-bits='64' id='62cf48fe'/>
    <pointer-type-def type-id='056fc215' size-in-bits='64' id='6ebb3265'/>
    <pointer-type-def type-id='fe7c8303' size-in-bits='64' id='27ce7e03'/>
    <function-decl name='suet_create_ah' mangled-name='suet_create_ah' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_create_ah@@SUET_1.0'>
      <parameter type-id='6ebb3265'/>
      <parameter type-id='c17242e0'/>
      <return type-id='480e0d6e'/>
    </function-decl>
    <function-decl name='suet_create_ah_ex' mangled-name='suet_create_ah_ex' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_create_ah_ex@@SUET_1.0'>
      <parameter type-id='6ebb3265'/>
      <parameter type-id='3f0005a8'/>
      <return type-id='480e0d6e'/>
    </function-decl>
    <function-decl name='suet_ah_to_ah_ex' mangled-name='suet_ah_to_ah_ex' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_ah_to_ah_ex@@SUET_1.0'>
      <parameter type-id='480e0d6e'/>
      <return type-id='805daf8e'/>
    </function-decl>
    <function-decl name='suet_destroy_ah' mangled-name='suet_destroy_ah' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_destroy_ah@@SUET_1.0'>
      <parameter type-id='480e0d6e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_resolve_addr' mangled-name='suet_resolve_addr' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_resolve_addr@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='d0aa1cb7'/>
      <parameter type-id='8f92235e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_init_ah_from_wc' mangled-name='suet_init_ah_from_wc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_init_ah_from_wc@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='b96825af'/>
      <parameter type-id='27ce7e03'/>
      <parameter type-id='62cf48fe'/>
      <parameter type-id='c17242e0'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_create_ah_from_wc' mangled-name='suet_create_ah_from_wc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_create_ah_from_wc@@SUET_1.0'>
      <parameter type-id='6ebb3265'/>
      <parameter type-id='27ce7e03'/>
      <parameter type-id='62cf48fe'/>
      <parameter type-id='b96825af'/>
      <return type-id='480e0d6e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/capture.c' language='LANG_C11'>
    <class-decl name='suet_captured_frame' size-in-bits='320' is-struct='yes' visibility='default' id='fdfc37b9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='time_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='data' type-id='9f7200cf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='captured' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='length' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='slot' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='outbound' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='missed' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <qualified-type-def type-id='b96825af' const='yes' id='2b61797f'/>
    <pointer-type-def type-id='2b61797f' size-in-bits='64' id='9f7200cf'/>
    <pointer-type-def type-id='a40d7a0d' size-in-bits='64' id='3d58552d'/>
    <pointer-type-def type-id='fdfc37b9' size-in-bits='64' id='961dec61'/>
    <type-decl name='void' id='48b5725f'/>
    <class-decl name='suet_capture' is-struct='yes' visibility='default' is-declaration-only='yes' id='a40d7a0d'/>
    <function-decl name='suet_start_capture' mangled-name='suet_start_capture' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_start_capture@@SUET_1.0'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='8f92235e'/>
      <return type-id='3d58552d'/>
    </function-decl>
    <function-decl name='suet_read_capture' mangled-name='suet_read_capture' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_read_capture@@SUET_1.0'>
      <parameter type-id='3d58552d'/>
      <parameter type-id='961dec61'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='8f92235e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_stop_capture' mangled-name='suet_stop_capture' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_stop_capture@@SUET_1.0'>
      <parameter type-id='3d58552d'/>
      <return type-id='48b5725f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/cause.c' language='LANG_C11'>
    <function-decl name='suet_wc_cause_str' mangled-name='suet_wc_cause_str' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wc_cause_str@@SUET_1.0'>
      <parameter type-id='8f92235e'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='suet_wc_cause_remedy' mangled-name='suet_wc_cause_remedy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wc_cause_remedy@@SUET_1.0'>
      <parameter type-id='8f92235e'/>
      <return type-id='80f4b756'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/cm.c' language='LANG_C11'>
    <enum-decl name='suet_cm_event_type' id='e000125a'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_CM_EVENT_REQUEST' value='0'/>
      <enumerator name='SUET_CM_EVENT_ESTABLISHED' value='1'/>
      <enumerator name='SUET_CM_EVENT_REJECTED' value='2'/>
      <enumerator name='SUET_CM_EVENT_UNREACHABLE' value='3'/>
      <enumerator name='SUET_CM_EVENT_DISCONNECTED' value='4'/>
    </enum-decl>
    <enum-decl name='suet_qp_state' id='1692bebd'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_QPS_RESET' value='0'/>
      <enumerator name='SUET_QPS_INIT' value='1'/>
      <enumerator name='SUET_QPS_RTR' value='2'/>
      <enumerator name='SUET_QPS_RTS' value='3'/>
      <enumerator name='SUET_QPS_SQD' value='4'/>
      <enumerator name='SUET_QPS_SQE' value='5'/>
      <enumerator name='SUET_QPS_ERR' value='6'/>
      <enumerator name='SUET_QPS_UNKNOWN' value='7'/>
    </enum-decl>
    <enum-decl name='suet_qp_type' id='3cb13230'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_QPT_RC' value='2'/>
      <enumerator name='SUET_QPT_UC' value='3'/>
      <enumerator name='SUET_QPT_UD' value='4'/>
      <enumerator name='SUET_QPT_RAW_PACKET' value='8'/>
      <enumerator name='SUET_QPT_XRC_SEND' value='9'/>
      <enumerator name='SUET_QPT_XRC_RECV' value='10'/>
      <enumerator name='SUET_QPT_RU' value='11'/>
      <enumerator name='SUET_QPT_DRIVER' value='255'/>
    </enum-decl>
    <class-decl name='suet_cm' size-in-bits='128' is-struct='yes' visibility='default' id='0c9aae21'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='context' type-id='ced2314e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='fd' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='port' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_cm_attr' size-in-bits='128' is-struct='yes' visibility='default' id='a19cf1a9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='port' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='backlog' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='timeout_ms' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='gid_type' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_cm_event' size-in-bits='1728' is-struct='yes' visibility='default' id='3d07bf56'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='id' type-id='14f1939f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='type' type-id='e000125a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='private_data_len' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='private_data' type-id='d8d29afc' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_cm_id' size-in-bits='320' is-struct='yes' visibility='default' id='3c2666d7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='cm' type-id='05b01f19' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='qp' type-id='f7f23c06' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='user_context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='peer' type-id='2b6901f2' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_comp_channel' size-in-bits='128' is-struct='yes' visibility='default' id='d7a89e02'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='context' type-id='ced2314e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='fd' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='refcnt' type-id='95e97e5e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_cq' size-in-bits='256' is-struct='yes' visibility='default' id='f89a8ea5'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='context' type-id='ced2314e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='channel' type-id='991572a0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='cq_context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='handle' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='cqe' type-id='95e97e5e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_qp' size-in-bits='512' is-struct='yes' visibility='default' id='eb6d5a90'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='context' type-id='ced2314e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='qp_context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='pd' type-id='6ebb3265' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='send_cq' type-id='2da5d0b5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='recv_cq' type-id='2da5d0b5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='srq' type-id='7fdf62af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='handle' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='qp_num' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='state' type-id='1692bebd' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='qp_type' type-id='3cb13230' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_srq' size-in-bits='256' is-struct='yes' visibility='default' id='6f4eb977'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='context' type-id='ced2314e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='srq_context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='pd' type-id='6ebb3265' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='handle' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <array-type-def dimensions='1' type-id='b96825af' size-in-bits='1600' id='d8d29afc'>
      <subrange length='200' type-id='f0981eeb' id='53119c2f'/>
    </array-type-def>
    <qualified-type-def type-id='a19cf1a9' const='yes' id='d1137918'/>
    <pointer-type-def type-id='d1137918' size-in-bits='64' id='53a7c9b6'/>
    <qualified-type-def type-id='2b6901f2' const='yes' id='c4b41892'/>
    <pointer-type-def type-id='c4b41892' size-in-bits='64' id='5f82e9a8'/>
    <pointer-type-def type-id='0c9aae21' size-in-bits='64' id='05b01f19'/>
    <pointer-type-def type-id='3d07bf56' size-in-bits='64' id='ea76ad5c'/>
    <pointer-type-def type-id='3c2666d7' size-in-bits='64' id='14f1939f'/>
    <pointer-type-def type-id='d7a89e02' size-in-bits='64' id='991572a0'/>
    <pointer-type-def type-id='f89a8ea5' size-in-bits='64' id='2da5d0b5'/>
    <pointer-type-def type-id='eb6d5a90' size-in-bits='64' id='f7f23c06'/>
    <pointer-type-def type-id='6f4eb977' size-in-bits='64' id='7fdf62af'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <function-decl name='suet_cm_open' mangled-name='suet_cm_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_cm_open@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='53a7c9b6'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='05b01f19'/>
    </function-decl>
    <function-decl name='suet_cm_close' mangled-name='suet_cm_close' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_cm_close@@SUET_1.0'>
      <parameter type-id='05b01f19'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_cm_connect' mangled-name='suet_cm_connect' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_cm_connect@@SUET_1.0'>
      <parameter type-id='05b01f19'/>
      <parameter type-id='f7f23c06'/>
      <parameter type-id='5f82e9a8'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='14f1939f'/>
    </function-decl>
    <function-decl name='suet_cm_accept' mangled-name='suet_cm_accept' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_cm_accept@@SUET_1.0'>
      <parameter type-id='14f1939f'/>
      <parameter type-id='f7f23c06'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_cm_reject' mangled-name='suet_cm_reject' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_cm_reject@@SUET_1.0'>
      <parameter type-id='14f1939f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_cm_disconnect' mangled-name='suet_cm_disconnect' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_cm_disconnect@@SUET_1.0'>
      <parameter type-id='14f1939f'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_cm_destroy_id' mangled-name='suet_cm_destroy_id' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_cm_destroy_id@@SUET_1.0'>
      <parameter type-id='14f1939f'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_cm_get_event' mangled-name='suet_cm_get_event' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_cm_get_event@@SUET_1.0'>
      <parameter type-id='05b01f19'/>
      <parameter type-id='ea76ad5c'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='8f92235e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_cm_event_str' mangled-name='suet_cm_event_str' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_cm_event_str@@SUET_1.0'>
      <parameter type-id='e000125a'/>
      <return type-id='80f4b756'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/context.c' language='LANG_C11'>
    <enum-decl name='suet_attach' id='d1054cc7'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_ATTACH_AUTO' value='0'/>
      <enumerator name='SUET_ATTACH_DIRECT' value='1'/>
      <enumerator name='SUET_ATTACH_FUNCTION' value='2'/>
      <enumerator name='SUET_ATTACH_NONE' value='3'/>
    </enum-decl>
    <enum-decl name='suet_congestion' id='745582c9'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_CC_NSCC' value='0'/>
      <enumerator name='SUET_CC_RCCC' value='1'/>
      <enumerator name='SUET_CC_NSCC_RCCC' value='2'/>
      <enumerator name='SUET_CC_NONE' value='3'/>
    </enum-decl>
    <enum-decl name='suet_delivery' id='476b3dee'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_DELIVERY_AUTO' value='0'/>
      <enumerator name='SUET_DELIVERY_RUD' value='1'/>
      <enumerator name='SUET_DELIVERY_ROD' value='2'/>
      <enumerator name='SUET_DELIVERY_RUDI' value='3'/>
    </enum-decl>
    <enum-decl name='suet_local' id='44b5e345'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_LOCAL_AUTO' value='0'/>
      <enumerator name='SUET_LOCAL_SHM' value='1'/>
      <enumerator name='SUET_LOCAL_CMA' value='2'/>
    </enum-decl>
    <enum-decl name='suet_xdp_mode' id='b5bacab4'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_XDP_AUTO' value='0'/>
      <enumerator name='SUET_XDP_NATIVE' value='1'/>
      <enumerator name='SUET_XDP_GENERIC' value='2'/>
    </enum-decl>
    <class-decl name='suet_open_attr' size-in-bits='576' is-struct='yes' visibility='default' id='a249f765'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='attach' type-id='d1054cc7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='local' type-id='44b5e345' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='xdp_mode' type-id='b5bacab4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='congestion' type-id='745582c9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='delivery' type-id='476b3dee' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='payload_mtu' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='max_window' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='timeout_ms' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='udp_port' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='304'>
        <var-decl name='entropies' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='ip_protocol' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='328'>
        <var-decl name='dscp_mask' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='336'>
        <var-decl name='dscp' type-id='0f562bd0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='link_rate' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='unexpected_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='chaos_seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <array-type-def dimensions='1' type-id='b96825af' size-in-bits='48' id='0f562bd0'>
      <subrange length='6' type-id='f0981eeb' id='52fa524b'/>
    </array-type-def>
    <qualified-type-def type-id='a249f765' const='yes' id='e7acb368'/>
    <pointer-type-def type-id='e7acb368' size-in-bits='64' id='f6de30e6'/>
    <function-decl name='suet_open_device_ex' mangled-name='suet_open_device_ex' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_open_device_ex@@SUET_1.0'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='f6de30e6'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='ced2314e'/>
    </function-decl>
    <function-decl name='suet_open_device' mangled-name='suet_open_device' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_open_device@@SUET_1.0'>
      <parameter type-id='dc69a5b7'/>
      <return type-id='ced2314e'/>
    </function-decl>
    <function-decl name='suet_close_device' mangled-name='suet_close_device' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_close_device@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/cq.c' language='LANG_C11'>
    <class-decl name='suet_cq_ex' size-in-bits='1344' is-struct='yes' visibility='default' id='4ec285ab'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='context' type-id='ced2314e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='channel' type-id='991572a0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='cq_context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='handle' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='cqe' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='status' type-id='60ad4ccf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='wr_id' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='current' type-id='f0a56bc1' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_cq_init_attr_ex' size-in-bits='384' is-struct='yes' visibility='default' id='a611aade'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='cqe' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='cq_context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='channel' type-id='991572a0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='comp_vector' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='wc_flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='comp_mask' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_poll_cq_attr' size-in-bits='32' is-struct='yes' visibility='default' id='f30309e5'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='comp_mask' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_wc_ex' size-in-bits='960' is-struct='yes' visibility='default' id='f0a56bc1'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='wc' type-id='fe7c8303' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='imm64_data' type-id='0899c7ad' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='tag' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='timestamp' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='qp_context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='peer' type-id='2b6901f2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='job_id' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='800'>
        <var-decl name='src_id' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='message_len' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='864'>
        <var-decl name='offset' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='sgid_index' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='904'>
        <var-decl name='reserved' type-id='d3538ec5' visibility='default'/>
      </data-member>
    </class-decl>
    <array-type-def dimensions='1' type-id='b96825af' size-in-bits='56' id='d3538ec5'>
      <subrange length='7' type-id='f0981eeb' id='16fc326e'/>
    </array-type-def>
    <pointer-type-def type-id='4ec285ab' size-in-bits='64' id='233eef5b'/>
    <pointer-type-def type-id='a611aade' size-in-bits='64' id='258f0f74'/>
    <pointer-type-def type-id='f30309e5' size-in-bits='64' id='6988fd25'/>
    <pointer-type-def type-id='f0a56bc1' size-in-bits='64' id='cdcded79'/>
    <function-decl name='suet_poll_cq' mangled-name='suet_poll_cq' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_poll_cq@@SUET_1.0'>
      <parameter type-id='2da5d0b5'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='27ce7e03'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_poll_cq_ex' mangled-name='suet_poll_cq_ex' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_poll_cq_ex@@SUET_1.0'>
      <parameter type-id='2da5d0b5'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='cdcded79'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_next_poll' mangled-name='suet_next_poll' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_next_poll@@SUET_1.0'>
      <parameter type-id='233eef5b'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_start_poll' mangled-name='suet_start_poll' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_start_poll@@SUET_1.0'>
      <parameter type-id='233eef5b'/>
      <parameter type-id='6988fd25'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_end_poll' mangled-name='suet_end_poll' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_end_poll@@SUET_1.0'>
      <parameter type-id='233eef5b'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_req_notify_cq' mangled-name='suet_req_notify_cq' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_req_notify_cq@@SUET_1.0'>
      <parameter type-id='2da5d0b5'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_wait_cq' mangled-name='suet_wait_cq' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wait_cq@@SUET_1.0'>
      <parameter type-id='2da5d0b5'/>
      <parameter type-id='8f92235e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_interrupt_cq' mangled-name='suet_interrupt_cq' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_interrupt_cq@@SUET_1.0'>
      <parameter type-id='2da5d0b5'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_create_cq_ex' mangled-name='suet_create_cq_ex' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_create_cq_ex@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='258f0f74'/>
      <return type-id='233eef5b'/>
    </function-decl>
    <function-decl name='suet_cq_ex_to_cq' mangled-name='suet_cq_ex_to_cq' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_cq_ex_to_cq@@SUET_1.0'>
      <parameter type-id='233eef5b'/>
      <return type-id='2da5d0b5'/>
    </function-decl>
    <function-decl name='suet_create_cq' mangled-name='suet_create_cq' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_create_cq@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='991572a0'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='2da5d0b5'/>
    </function-decl>
    <function-decl name='suet_resize_cq' mangled-name='suet_resize_cq' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_resize_cq@@SUET_1.0'>
      <parameter type-id='2da5d0b5'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_destroy_cq' mangled-name='suet_destroy_cq' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_destroy_cq@@SUET_1.0'>
      <parameter type-id='2da5d0b5'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/device.c' language='LANG_C11'>
    <pointer-type-def type-id='95e97e5e' size-in-bits='64' id='7292109c'/>
    <pointer-type-def type-id='dc69a5b7' size-in-bits='64' id='974fb627'/>
    <function-decl name='suet_get_device_list' mangled-name='suet_get_device_list' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_get_device_list@@SUET_1.0'>
      <parameter type-id='7292109c'/>
      <return type-id='974fb627'/>
    </function-decl>
    <function-decl name='suet_free_device_list' mangled-name='suet_free_device_list' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_free_device_list@@SUET_1.0'>
      <parameter type-id='974fb627'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_get_device_name' mangled-name='suet_get_device_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_get_device_name@@SUET_1.0'>
      <parameter type-id='dc69a5b7'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='suet_get_device_guid' mangled-name='suet_get_device_guid' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_get_device_guid@@SUET_1.0'>
      <parameter type-id='dc69a5b7'/>
      <return type-id='0899c7ad'/>
    </function-decl>
    <function-decl name='suet_get_device_index' mangled-name='suet_get_device_index' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_get_device_index@@SUET_1.0'>
      <parameter type-id='dc69a5b7'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/draft.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='128' id='ac1fa8c0'>
      <subrange length='16' type-id='f0981eeb' id='848d0938'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='320' id='36c46961'>
      <subrange length='40' type-id='f0981eeb' id='8f80b239'/>
    </array-type-def>
    <enum-decl name='suet_report_kind' id='1aedb897'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_REPORT_DEVICE' value='0'/>
      <enumerator name='SUET_REPORT_CONTEXT' value='1'/>
      <enumerator name='SUET_REPORT_JOB' value='2'/>
      <enumerator name='SUET_REPORT_QP' value='3'/>
      <enumerator name='SUET_REPORT_REGION' value='4'/>
      <enumerator name='SUET_REPORT_PEER' value='5'/>
    </enum-decl>
    <class-decl name='suet_counter' size-in-bits='384' is-struct='yes' visibility='default' id='67576bbf'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='36c46961' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='value' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_report' size-in-bits='192' is-struct='yes' visibility='default' id='125f10ff'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='entries' type-id='30e1ffee' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='silent' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_report_entry' size-in-bits='512' is-struct='yes' visibility='default' id='000441b4'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='1aedb897' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='pid' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='job_id' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='qp_num' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='peer' type-id='2b6901f2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='detail' type-id='ac1fa8c0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='counter_count' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='counters' type-id='83cbff38' visibility='default'/>
      </data-member>
    </class-decl>
    <qualified-type-def type-id='67576bbf' const='yes' id='1a6e66c2'/>
    <pointer-type-def type-id='1a6e66c2' size-in-bits='64' id='83cbff38'/>
    <qualified-type-def type-id='000441b4' const='yes' id='ef75b893'/>
    <pointer-type-def type-id='ef75b893' size-in-bits='64' id='af51cb3b'/>
    <qualified-type-def type-id='af51cb3b' const='yes' id='dbd92d30'/>
    <pointer-type-def type-id='dbd92d30' size-in-bits='64' id='30e1ffee'/>
    <pointer-type-def type-id='125f10ff' size-in-bits='64' id='d191d117'/>
    <function-decl name='suet_free_report' mangled-name='suet_free_report' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_free_report@@SUET_1.0'>
      <parameter type-id='d191d117'/>
      <return type-id='48b5725f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/error.c' language='LANG_C11'>
    <enum-decl name='suet_log_level' id='5ae94499'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_LOG_ERROR' value='0'/>
      <enumerator name='SUET_LOG_WARNING' value='1'/>
      <enumerator name='SUET_LOG_INFO' value='2'/>
      <enumerator name='SUET_LOG_DEBUG' value='3'/>
    </enum-decl>
    <typedef-decl name='suet_log_fn' type-id='9a9ef6c7' id='e4ba62f5'/>
    <pointer-type-def type-id='01f12d4b' size-in-bits='64' id='9a9ef6c7'/>
    <function-decl name='suet_last_error' mangled-name='suet_last_error' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_last_error@@SUET_1.0'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='suet_version' mangled-name='suet_version' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_version@@SUET_1.0'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='suet_set_log' mangled-name='suet_set_log' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_set_log@@SUET_1.0'>
      <parameter type-id='e4ba62f5'/>
      <parameter type-id='5ae94499'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-type size-in-bits='64' id='01f12d4b'>
      <parameter type-id='5ae94499'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/event.c' language='LANG_C11'>
    <enum-decl name='suet_event_type' id='879c81f7'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_EVENT_CQ_ERR' value='0'/>
      <enumerator name='SUET_EVENT_QP_FATAL' value='1'/>
      <enumerator name='SUET_EVENT_QP_REQ_ERR' value='2'/>
      <enumerator name='SUET_EVENT_QP_ACCESS_ERR' value='3'/>
      <enumerator name='SUET_EVENT_COMM_EST' value='4'/>
      <enumerator name='SUET_EVENT_SQ_DRAINED' value='5'/>
      <enumerator name='SUET_EVENT_PATH_MIG' value='6'/>
      <enumerator name='SUET_EVENT_PATH_MIG_ERR' value='7'/>
      <enumerator name='SUET_EVENT_DEVICE_FATAL' value='8'/>
      <enumerator name='SUET_EVENT_PORT_ACTIVE' value='9'/>
      <enumerator name='SUET_EVENT_PORT_ERR' value='10'/>
      <enumerator name='SUET_EVENT_LID_CHANGE' value='11'/>
      <enumerator name='SUET_EVENT_PKEY_CHANGE' value='12'/>
      <enumerator name='SUET_EVENT_SM_CHANGE' value='13'/>
      <enumerator name='SUET_EVENT_SRQ_ERR' value='14'/>
      <enumerator name='SUET_EVENT_SRQ_LIMIT_REACHED' value='15'/>
      <enumerator name='SUET_EVENT_QP_LAST_WQE_REACHED' value='16'/>
      <enumerator name='SUET_EVENT_CLIENT_REREGISTER' value='17'/>
      <enumerator name='SUET_EVENT_GID_CHANGE' value='18'/>
      <enumerator name='SUET_EVENT_WQ_FATAL' value='19'/>
      <enumerator name='SUET_EVENT_CQ_COMPLETION' value='64'/>
    </enum-decl>
    <class-decl name='suet_async_event' size-in-bits='128' is-struct='yes' visibility='default' id='65bb2054'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='element' type-id='ac5ab596' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='event_type' type-id='879c81f7' visibility='default'/>
      </data-member>
    </class-decl>
    <union-decl name='__anonymous_union__' size-in-bits='64' is-anonymous='yes' visibility='default' id='ac5ab596'>
      <data-member access='public'>
        <var-decl name='cq' type-id='2da5d0b5' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='qp' type-id='f7f23c06' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='srq' type-id='7fdf62af' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='port_num' type-id='95e97e5e' visibility='default'/>
      </data-member>
    </union-decl>
    <pointer-type-def type-id='65bb2054' size-in-bits='64' id='94f50d02'/>
    <pointer-type-def type-id='2da5d0b5' size-in-bits='64' id='7b076a4d'/>
    <pointer-type-def type-id='eaa32e2f' size-in-bits='64' id='63e171df'/>
    <function-decl name='suet_get_async_event' mangled-name='suet_get_async_event' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_get_async_event@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='94f50d02'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_wait_async_event' mangled-name='suet_wait_async_event' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wait_async_event@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='94f50d02'/>
      <parameter type-id='8f92235e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_ack_async_event' mangled-name='suet_ack_async_event' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_ack_async_event@@SUET_1.0'>
      <parameter type-id='94f50d02'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_get_cq_event' mangled-name='suet_get_cq_event' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_get_cq_event@@SUET_1.0'>
      <parameter type-id='991572a0'/>
      <parameter type-id='7b076a4d'/>
      <parameter type-id='63e171df'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_ack_cq_events' mangled-name='suet_ack_cq_events' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_ack_cq_events@@SUET_1.0'>
      <parameter type-id='2da5d0b5'/>
      <parameter type-id='f0981eec'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_create_comp_channel' mangled-name='suet_create_comp_channel' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_create_comp_channel@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <return type-id='991572a0'/>
    </function-decl>
    <function-decl name='suet_destroy_comp_channel' mangled-name='suet_destroy_comp_channel' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_destroy_comp_channel@@SUET_1.0'>
      <parameter type-id='991572a0'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/job.c' language='LANG_C11'>
    <class-decl name='suet_job' size-in-bits='192' is-struct='yes' visibility='default' id='fb727018'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='context' type-id='ced2314e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='user_context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='handle' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_job_attr' size-in-bits='192' is-struct='yes' visibility='default' id='b2b27ab2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='comp_mask' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='id' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='max_addr_entries' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='port_num' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='sgid_index' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='136'>
        <var-decl name='reserved' type-id='d3490169' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='max_functions' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_job_info' size-in-bits='576' is-struct='yes' visibility='default' id='b1be4905'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='device' type-id='59daf3ef' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='id' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='544'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_prefix' size-in-bits='192' is-struct='yes' visibility='default' id='afd79c05'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='address' type-id='2b6901f2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='length' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__uid_t' type-id='f0981eec' id='cc5fcceb'/>
    <typedef-decl name='uid_t' type-id='cc5fcceb' id='354978ed'/>
    <array-type-def dimensions='1' type-id='b96825af' size-in-bits='24' id='d3490169'>
      <subrange length='3' type-id='f0981eeb' id='56f209d2'/>
    </array-type-def>
    <qualified-type-def type-id='afd79c05' const='yes' id='cdc18566'/>
    <pointer-type-def type-id='cdc18566' size-in-bits='64' id='33a4d6a4'/>
    <pointer-type-def type-id='fb727018' size-in-bits='64' id='d4ac01fe'/>
    <pointer-type-def type-id='d4ac01fe' size-in-bits='64' id='9ec6e0bc'/>
    <pointer-type-def type-id='b2b27ab2' size-in-bits='64' id='6af9a390'/>
    <pointer-type-def type-id='b1be4905' size-in-bits='64' id='a170c195'/>
    <function-decl name='suet_find_job' mangled-name='suet_find_job' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_find_job@@SUET_1.0'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='a170c195'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_alloc_job' mangled-name='suet_alloc_job' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_alloc_job@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='6af9a390'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='d4ac01fe'/>
    </function-decl>
    <function-decl name='suet_join_job' mangled-name='suet_join_job' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_join_job@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='6af9a390'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='d4ac01fe'/>
    </function-decl>
    <function-decl name='suet_import_job' mangled-name='suet_import_job' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_import_job@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='9ec6e0bc'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_dealloc_job' mangled-name='suet_dealloc_job' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_dealloc_job@@SUET_1.0'>
      <parameter type-id='d4ac01fe'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_query_job' mangled-name='suet_query_job' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_query_job@@SUET_1.0'>
      <parameter type-id='d4ac01fe'/>
      <parameter type-id='6af9a390'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_export_job' mangled-name='suet_export_job' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_export_job@@SUET_1.0'>
      <parameter type-id='d4ac01fe'/>
      <parameter type-id='7292109c'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_offer_job' mangled-name='suet_offer_job' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_offer_job@@SUET_1.0'>
      <parameter type-id='d4ac01fe'/>
      <parameter type-id='354978ed'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_allow_peers' mangled-name='suet_allow_peers' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_allow_peers@@SUET_1.0'>
      <parameter type-id='d4ac01fe'/>
      <parameter type-id='33a4d6a4'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/job_table.c' language='LANG_C11'>
    <function-decl name='suet_query_addr' mangled-name='suet_query_addr' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_query_addr@@SUET_1.0'>
      <parameter type-id='d4ac01fe'/>
      <parameter type-id='f0981eec'/>
      <parameter type-id='3f0005a8'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_insert_addr' mangled-name='suet_insert_addr' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_insert_addr@@SUET_1.0'>
      <parameter type-id='d4ac01fe'/>
      <parameter type-id='3f0005a8'/>
      <parameter type-id='f0981eec'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_remove_addr' mangled-name='suet_remove_addr' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_remove_addr@@SUET_1.0'>
      <parameter type-id='d4ac01fe'/>
      <parameter type-id='f0981eec'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/lifetime.c' language='LANG_C11'>
    <enum-decl name='suet_fork_status' id='2b4cc9c9'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_FORK_DISABLED' value='0'/>
      <enumerator name='SUET_FORK_ENABLED' value='1'/>
      <enumerator name='SUET_FORK_UNNEEDED' value='2'/>
    </enum-decl>
    <function-decl name='suet_fork_init' mangled-name='suet_fork_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_fork_init@@SUET_1.0'>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_is_fork_initialized' mangled-name='suet_is_fork_initialized' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_is_fork_initialized@@SUET_1.0'>
      <return type-id='2b4cc9c9'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/names.c' language='LANG_C11'>
    <enum-decl name='suet_port_state' id='ee10cfb7'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_PORT_NOP' value='0'/>
      <enumerator name='SUET_PORT_DOWN' value='1'/>
      <enumerator name='SUET_PORT_INIT' value='2'/>
      <enumerator name='SUET_PORT_ARMED' value='3'/>
      <enumerator name='SUET_PORT_ACTIVE' value='4'/>
      <enumerator name='SUET_PORT_ACTIVE_DEFER' value='5'/>
    </enum-decl>
    <function-decl name='suet_wc_status_str' mangled-name='suet_wc_status_str' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wc_status_str@@SUET_1.0'>
      <parameter type-id='60ad4ccf'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='suet_event_type_str' mangled-name='suet_event_type_str' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_event_type_str@@SUET_1.0'>
      <parameter type-id='879c81f7'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='suet_port_state_str' mangled-name='suet_port_state_str' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_port_state_str@@SUET_1.0'>
      <parameter type-id='ee10cfb7'/>
      <return type-id='80f4b756'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/pd.c' language='LANG_C11'>
    <class-decl name='suet_job_key' size-in-bits='128' is-struct='yes' visibility='default' id='75d3be6c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='pd' type-id='6ebb3265' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='handle' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='jkey' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <pointer-type-def type-id='75d3be6c' size-in-bits='64' id='6107494a'/>
    <function-decl name='suet_alloc_pd' mangled-name='suet_alloc_pd' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_alloc_pd@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <return type-id='6ebb3265'/>
    </function-decl>
    <function-decl name='suet_dealloc_pd' mangled-name='suet_dealloc_pd' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_dealloc_pd@@SUET_1.0'>
      <parameter type-id='6ebb3265'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_create_jkey' mangled-name='suet_create_jkey' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_create_jkey@@SUET_1.0'>
      <parameter type-id='6ebb3265'/>
      <parameter type-id='d4ac01fe'/>
      <return type-id='6107494a'/>
    </function-decl>
    <function-decl name='suet_destroy_jkey' mangled-name='suet_destroy_jkey' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_destroy_jkey@@SUET_1.0'>
      <parameter type-id='6107494a'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/post.c' language='LANG_C11'>
    <enum-decl name='suet_atomic_op' id='eff2c3ef'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_ATOMIC_MIN' value='0'/>
      <enumerator name='SUET_ATOMIC_MAX' value='1'/>
      <enumerator name='SUET_ATOMIC_SUM' value='2'/>
      <enumerator name='SUET_ATOMIC_DIFF' value='3'/>
      <enumerator name='SUET_ATOMIC_PROD' value='4'/>
      <enumerator name='SUET_ATOMIC_LOR' value='5'/>
      <enumerator name='SUET_ATOMIC_LAND' value='6'/>
      <enumerator name='SUET_ATOMIC_BOR' value='7'/>
      <enumerator name='SUET_ATOMIC_BAND' value='8'/>
      <enumerator name='SUET_ATOMIC_LXOR' value='9'/>
      <enumerator name='SUET_ATOMIC_BXOR' value='10'/>
      <enumerator name='SUET_ATOMIC_READ' value='11'/>
      <enumerator name='SUET_ATOMIC_WRITE' value='12'/>
      <enumerator name='SUET_ATOMIC_CSWAP' value='13'/>
      <enumerator name='SUET_ATOMIC_CSWAP_NE' value='14'/>
      <enumerator name='SUET_ATOMIC_CSWAP_LE' value='15'/>
      <enumerator name='SUET_ATOMIC_CSWAP_LT' value='16'/>
      <enumerator name='SUET_ATOMIC_CSWAP_GE' value='17'/>
      <enumerator name='SUET_ATOMIC_CSWAP_GT' value='18'/>
      <enumerator name='SUET_ATOMIC_MSWAP' value='19'/>
    </enum-decl>
    <enum-decl name='suet_atomic_type' id='853fc100'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_TYPE_INT8' value='0'/>
      <enumerator name='SUET_TYPE_UINT8' value='1'/>
      <enumerator name='SUET_TYPE_INT16' value='2'/>
      <enumerator name='SUET_TYPE_UINT16' value='3'/>
      <enumerator name='SUET_TYPE_INT32' value='4'/>
      <enumerator name='SUET_TYPE_UINT32' value='5'/>
      <enumerator name='SUET_TYPE_INT64' value='6'/>
      <enumerator name='SUET_TYPE_UINT64' value='7'/>
      <enumerator name='SUET_TYPE_FLOAT' value='10'/>
      <enumerator name='SUET_TYPE_DOUBLE' value='11'/>
    </enum-decl>
    <enum-decl name='suet_wr_opcode' id='481f49f2'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_WR_RDMA_WRITE' value='0'/>
      <enumerator name='SUET_WR_RDMA_WRITE_WITH_IMM' value='1'/>
      <enumerator name='SUET_WR_SEND' value='2'/>
      <enumerator name='SUET_WR_SEND_WITH_IMM' value='3'/>
      <enumerator name='SUET_WR_RDMA_READ' value='4'/>
      <enumerator name='SUET_WR_ATOMIC_CMP_AND_SWP' value='5'/>
      <enumerator name='SUET_WR_ATOMIC_FETCH_AND_ADD' value='6'/>
      <enumerator name='SUET_WR_LOCAL_INV' value='7'/>
      <enumerator name='SUET_WR_BIND_MW' value='8'/>
      <enumerator name='SUET_WR_SEND_WITH_INV' value='9'/>
    </enum-decl>
    <class-decl name='suet_qp_ex' size-in-bits='704' is-struct='yes' visibility='default' id='d126e570'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='qp_base' type-id='eb6d5a90' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='comp_mask' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='wr_id' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='wr_flags' type-id='f0981eec' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_send_wr' size-in-bits='704' is-struct='yes' visibility='default' id='a31533b1'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='wr_id' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='next' type-id='fe359e49' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='' type-id='ac5ab597' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='num_sge' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='opcode' type-id='481f49f2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='send_flags' type-id='f0981eec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='' type-id='ac5ab598' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='wr' type-id='ac5ab599' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_sge' size-in-bits='128' is-struct='yes' visibility='default' id='6f20ee42'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='addr' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='length' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='lkey' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_sge64' size-in-bits='192' is-struct='yes' visibility='default' id='670d2878'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='addr' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='length' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='lkey64' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__2' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f73'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='ah' type-id='480e0d6e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='remote_qpn' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='remote_qkey' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__5' size-in-bits='384' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f74'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='ah' type-id='805daf8e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='addr_idx' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='jkey' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='remote_addr' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='rkey64' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='compare_add' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='swap' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__4' size-in-bits='256' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f75'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='ah' type-id='805daf8e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='addr_idx' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='jkey' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='remote_addr' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='rkey64' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__3' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f76'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='ah' type-id='805daf8e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='addr_idx' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='jkey' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__' size-in-bits='128' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f77'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='remote_addr' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='rkey' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__1' size-in-bits='256' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f78'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='remote_addr' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='compare_add' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='swap' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='rkey' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <union-decl name='__anonymous_union__1' size-in-bits='32' is-anonymous='yes' visibility='default' id='ac5ab598'>
      <data-member access='public'>
        <var-decl name='imm_data' type-id='78a133c2' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='invalidate_rkey' type-id='8f92235e' visibility='default'/>
      </data-member>
    </union-decl>
    <union-decl name='__anonymous_union__2' size-in-bits='384' is-anonymous='yes' visibility='default' id='ac5ab599'>
      <data-member access='public'>
        <var-decl name='rdma' type-id='e7f43f77' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='atomic' type-id='e7f43f78' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='ud' type-id='e7f43f73' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='ru' type-id='e7f43f76' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='ru_rdma' type-id='e7f43f75' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='ru_atomic' type-id='e7f43f74' visibility='default'/>
      </data-member>
    </union-decl>
    <union-decl name='__anonymous_union__' size-in-bits='64' is-anonymous='yes' visibility='default' id='ac5ab597'>
      <data-member access='public'>
        <var-decl name='sg_list' type-id='c2c81980' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='sg64_list' type-id='0692abfe' visibility='default'/>
      </data-member>
    </union-decl>
    <pointer-type-def type-id='d126e570' size-in-bits='64' id='d7b3bc76'/>
    <pointer-type-def type-id='a31533b1' size-in-bits='64' id='fe359e49'/>
    <pointer-type-def type-id='fe359e49' size-in-bits='64' id='916855d9'/>
    <pointer-type-def type-id='6f20ee42' size-in-bits='64' id='c2c81980'/>
    <pointer-type-def type-id='670d2878' size-in-bits='64' id='0692abfe'/>
    <function-decl name='suet_wr_start' mangled-name='suet_wr_start' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_start@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_abort' mangled-name='suet_wr_abort' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_abort@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_complete' mangled-name='suet_wr_complete' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_complete@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_wr_send' mangled-name='suet_wr_send' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_send@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_send_imm' mangled-name='suet_wr_send_imm' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_send_imm@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='78a133c2'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_send_imm64' mangled-name='suet_wr_send_imm64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_send_imm64@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='0899c7ad'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_send_tagged' mangled-name='suet_wr_send_tagged' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_send_tagged@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_send_tagged_imm64' mangled-name='suet_wr_send_tagged_imm64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_send_tagged_imm64@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='0899c7ad'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_rdma_write' mangled-name='suet_wr_rdma_write' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_rdma_write@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_rdma_write64' mangled-name='suet_wr_rdma_write64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_rdma_write64@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_rdma_write_imm' mangled-name='suet_wr_rdma_write_imm' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_rdma_write_imm@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='78a133c2'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_rdma_write_imm64' mangled-name='suet_wr_rdma_write_imm64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_rdma_write_imm64@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='0899c7ad'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_rdma_write64_imm' mangled-name='suet_wr_rdma_write64_imm' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_rdma_write64_imm@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='78a133c2'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_rdma_write64_imm64' mangled-name='suet_wr_rdma_write64_imm64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_rdma_write64_imm64@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='0899c7ad'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_rdma_read' mangled-name='suet_wr_rdma_read' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_rdma_read@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_rdma_read64' mangled-name='suet_wr_rdma_read64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_rdma_read64@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_chain_write' mangled-name='suet_wr_chain_write' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_chain_write@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_chain_write_imm64' mangled-name='suet_wr_chain_write_imm64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_chain_write_imm64@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='0899c7ad'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_chain_read' mangled-name='suet_wr_chain_read' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_chain_read@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_atomic' mangled-name='suet_wr_atomic' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_atomic@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='eff2c3ef'/>
      <parameter type-id='853fc100'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_atomic_fetch_add' mangled-name='suet_wr_atomic_fetch_add' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_atomic_fetch_add@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_atomic_cmp_swp' mangled-name='suet_wr_atomic_cmp_swp' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_atomic_cmp_swp@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_post_send' mangled-name='suet_post_send' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_post_send@@SUET_1.0'>
      <parameter type-id='f7f23c06'/>
      <parameter type-id='fe359e49'/>
      <parameter type-id='916855d9'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_drain_qp' mangled-name='suet_drain_qp' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_drain_qp@@SUET_1.0'>
      <parameter type-id='f7f23c06'/>
      <parameter type-id='8f92235e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/qp.c' language='LANG_C11'>
    <enum-decl name='suet_mig_state' id='834d45b3'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_MIG_MIGRATED' value='0'/>
      <enumerator name='SUET_MIG_REARM' value='1'/>
      <enumerator name='SUET_MIG_ARMED' value='2'/>
    </enum-decl>
    <enum-decl name='suet_mtu' id='902a3df6'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_MTU_256' value='1'/>
      <enumerator name='SUET_MTU_512' value='2'/>
      <enumerator name='SUET_MTU_1024' value='3'/>
      <enumerator name='SUET_MTU_2048' value='4'/>
      <enumerator name='SUET_MTU_4096' value='5'/>
      <enumerator name='SUET_MTU_8192' value='6'/>
    </enum-decl>
    <class-decl name='suet_qp_attr' size-in-bits='1152' is-struct='yes' visibility='default' id='34672e2a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='qp_state' type-id='1692bebd' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='cur_qp_state' type-id='1692bebd' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='path_mtu' type-id='902a3df6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='path_mig_state' type-id='834d45b3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='qkey' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='rq_psn' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='sq_psn' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='dest_qp_num' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='qp_access_flags' type-id='f0981eec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='cap' type-id='d030f003' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='ah_attr' type-id='f53c2b82' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='alt_ah_attr' type-id='f53c2b82' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='pkey_index' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='976'>
        <var-decl name='alt_pkey_index' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='992'>
        <var-decl name='en_sqd_async_notify' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1000'>
        <var-decl name='sq_draining' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1008'>
        <var-decl name='max_rd_atomic' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1016'>
        <var-decl name='max_dest_rd_atomic' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='min_rnr_timer' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1032'>
        <var-decl name='port_num' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1040'>
        <var-decl name='timeout' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1048'>
        <var-decl name='retry_cnt' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1056'>
        <var-decl name='rnr_retry' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1064'>
        <var-decl name='alt_port_num' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1072'>
        <var-decl name='alt_timeout' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='rate_limit' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_qp_cap' size-in-bits='160' is-struct='yes' visibility='default' id='d030f003'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='max_send_wr' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='max_recv_wr' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='max_send_sge' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='max_recv_sge' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='max_inline_data' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_qp_init_attr' size-in-bits='512' is-struct='yes' visibility='default' id='2c03075f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='qp_context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='send_cq' type-id='2da5d0b5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='recv_cq' type-id='2da5d0b5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='srq' type-id='7fdf62af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='cap' type-id='d030f003' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='qp_type' type-id='3cb13230' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='sq_sig_all' type-id='95e97e5e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_qp_init_attr_ex' size-in-bits='1024' is-struct='yes' visibility='default' id='d3c19b85'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='qp_context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='send_cq' type-id='2da5d0b5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='recv_cq' type-id='2da5d0b5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='srq' type-id='7fdf62af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='cap' type-id='d030f003' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='qp_type' type-id='3cb13230' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='sq_sig_all' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='comp_mask' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='pd' type-id='6ebb3265' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='create_flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='608'>
        <var-decl name='source_qpn' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='send_ops_flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='qp_attr' type-id='b33e87b8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='qp_attr_mask' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='qp_semantics' type-id='c28932c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='src_id' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='job_key' type-id='6107494a' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_qp_semantics' size-in-bits='256' is-struct='yes' visibility='default' id='3d9c562e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='comp_mask' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='msg_order' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='max_rdma_raw_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='max_rdma_war_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='max_rdma_waw_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='max_pdu' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='imm_data_size' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='usage_flags' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <pointer-type-def type-id='34672e2a' size-in-bits='64' id='b33e87b8'/>
    <pointer-type-def type-id='2c03075f' size-in-bits='64' id='fc6433b7'/>
    <pointer-type-def type-id='d3c19b85' size-in-bits='64' id='f7e07bd5'/>
    <pointer-type-def type-id='3d9c562e' size-in-bits='64' id='c28932c4'/>
    <function-decl name='suet_create_qp_ex' mangled-name='suet_create_qp_ex' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_create_qp_ex@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='f7e07bd5'/>
      <return type-id='f7f23c06'/>
    </function-decl>
    <function-decl name='suet_create_qp' mangled-name='suet_create_qp' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_create_qp@@SUET_1.0'>
      <parameter type-id='6ebb3265'/>
      <parameter type-id='fc6433b7'/>
      <return type-id='f7f23c06'/>
    </function-decl>
    <function-decl name='suet_qp_to_qp_ex' mangled-name='suet_qp_to_qp_ex' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_qp_to_qp_ex@@SUET_1.0'>
      <parameter type-id='f7f23c06'/>
      <return type-id='d7b3bc76'/>
    </function-decl>
    <function-decl name='suet_destroy_qp' mangled-name='suet_destroy_qp' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_destroy_qp@@SUET_1.0'>
      <parameter type-id='f7f23c06'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/qp_state.c' language='LANG_C11'>
    <class-decl name='suet_qp_limits' size-in-bits='256' is-struct='yes' visibility='default' id='f54cd13d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='comp_mask' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='timeout_ms' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='hold_timeout_ms' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='window' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reserved' type-id='6f6d70c7' visibility='default'/>
      </data-member>
    </class-decl>
    <array-type-def dimensions='1' type-id='8f92235e' size-in-bits='128' id='6f6d70c7'>
      <subrange length='4' type-id='f0981eeb' id='16fe7105'/>
    </array-type-def>
    <qualified-type-def type-id='f54cd13d' const='yes' id='60040414'/>
    <pointer-type-def type-id='60040414' size-in-bits='64' id='6452ad9a'/>
    <pointer-type-def type-id='f54cd13d' size-in-bits='64' id='be90314d'/>
    <function-decl name='suet_modify_qp' mangled-name='suet_modify_qp' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_modify_qp@@SUET_1.0'>
      <parameter type-id='f7f23c06'/>
      <parameter type-id='b33e87b8'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_query_qp' mangled-name='suet_query_qp' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_query_qp@@SUET_1.0'>
      <parameter type-id='f7f23c06'/>
      <parameter type-id='b33e87b8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='fc6433b7'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_set_qp_limits' mangled-name='suet_set_qp_limits' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_set_qp_limits@@SUET_1.0'>
      <parameter type-id='f7f23c06'/>
      <parameter type-id='6452ad9a'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_query_qp_limits' mangled-name='suet_query_qp_limits' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_query_qp_limits@@SUET_1.0'>
      <parameter type-id='f7f23c06'/>
      <parameter type-id='be90314d'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/query.c' language='LANG_C11'>
    <enum-decl name='suet_atomic_cap' id='f0d80660'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_ATOMIC_NONE' value='0'/>
      <enumerator name='SUET_ATOMIC_HCA' value='1'/>
      <enumerator name='SUET_ATOMIC_GLOB' value='2'/>
    </enum-decl>
    <enum-decl name='suet_gid_type' id='f7325513'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_GID_TYPE_IB' value='0'/>
      <enumerator name='SUET_GID_TYPE_ROCE_V1' value='1'/>
      <enumerator name='SUET_GID_TYPE_ROCE_V2' value='2'/>
      <enumerator name='SUET_GID_TYPE_UET_UDP' value='3'/>
      <enumerator name='SUET_GID_TYPE_UET_IP' value='4'/>
    </enum-decl>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <class-decl name='suet_device_attr' size-in-bits='1856' is-struct='yes' visibility='default' id='fb7ff3c3'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='fw_ver' type-id='59daf3ef' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='node_guid' type-id='0899c7ad' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='sys_image_guid' type-id='0899c7ad' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='max_mr_size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='page_size_cap' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='vendor_id' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='800'>
        <var-decl name='vendor_part_id' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='hw_ver' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='864'>
        <var-decl name='max_qp' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='max_qp_wr' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='928'>
        <var-decl name='device_cap_flags' type-id='f0981eec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='max_sge' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='992'>
        <var-decl name='max_sge_rd' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='max_cq' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1056'>
        <var-decl name='max_cqe' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='max_mr' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1120'>
        <var-decl name='max_pd' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='max_qp_rd_atom' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1184'>
        <var-decl name='max_ee_rd_atom' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='max_res_rd_atom' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1248'>
        <var-decl name='max_qp_init_rd_atom' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='max_ee_init_rd_atom' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1312'>
        <var-decl name='atomic_cap' type-id='f0d80660' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='max_ee' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1376'>
        <var-decl name='max_rdd' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='max_mw' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1440'>
        <var-decl name='max_raw_ipv6_qp' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='max_raw_ethy_qp' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1504'>
        <var-decl name='max_mcast_grp' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='max_mcast_qp_attach' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1568'>
        <var-decl name='max_total_mcast_qp_attach' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1600'>
        <var-decl name='max_ah' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1632'>
        <var-decl name='max_fmr' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1664'>
        <var-decl name='max_map_per_fmr' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1696'>
        <var-decl name='max_srq' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1728'>
        <var-decl name='max_srq_wr' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1760'>
        <var-decl name='max_srq_sge' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1792'>
        <var-decl name='max_pkeys' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1808'>
        <var-decl name='local_ca_ack_delay' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1816'>
        <var-decl name='phys_port_cnt' type-id='b96825af' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_device_attr_ex' size-in-bits='2560' is-struct='yes' visibility='default' id='52e07981'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='orig_attr' type-id='fb7ff3c3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1856'>
        <var-decl name='comp_mask' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1920'>
        <var-decl name='odp_caps' type-id='00f0f80e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2112'>
        <var-decl name='completion_timestamp_mask' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2176'>
        <var-decl name='hca_core_clock' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2240'>
        <var-decl name='device_cap_flags_ex' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2304'>
        <var-decl name='max_dm_size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='phys_port_cnt_ex' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2400'>
        <var-decl name='max_job_ids' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2432'>
        <var-decl name='max_job_keys' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2464'>
        <var-decl name='max_addr_entries' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2496'>
        <var-decl name='max_inline_data' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2528'>
        <var-decl name='max_pieces' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_gid_entry' size-in-bits='256' is-struct='yes' visibility='default' id='cc0852a4'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='gid' type-id='2b6901f2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='gid_index' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='port_num' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='gid_type' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='ndev_ifindex' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_odp_caps' size-in-bits='192' is-struct='yes' visibility='default' id='00f0f80e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='general_caps' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='per_transport_caps' type-id='e7f43f79' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_port_attr' size-in-bits='512' is-struct='yes' visibility='default' id='dae1d6d0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='state' type-id='ee10cfb7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='max_mtu' type-id='902a3df6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='active_mtu' type-id='902a3df6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='gid_tbl_len' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='port_cap_flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='max_msg_sz' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='bad_pkey_cntr' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='qkey_viol_cntr' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='pkey_tbl_len' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='272'>
        <var-decl name='lid' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='sm_lid' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='304'>
        <var-decl name='lmc' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='312'>
        <var-decl name='max_vl_num' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='sm_sl' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='328'>
        <var-decl name='subnet_timeout' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='336'>
        <var-decl name='init_type_reply' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='344'>
        <var-decl name='active_width' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='active_speed' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='360'>
        <var-decl name='phys_state' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='368'>
        <var-decl name='link_layer' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='376'>
        <var-decl name='flags' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='port_cap_flags2' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='reserved' type-id='6f7eb9e8' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_query_device_ex_input' size-in-bits='32' is-struct='yes' visibility='default' id='d2eefc4d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='comp_mask' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='__anonymous_struct__' size-in-bits='96' is-struct='yes' is-anonymous='yes' visibility='default' id='e7f43f79'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='rc_odp_caps' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='uc_odp_caps' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='ud_odp_caps' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__ssize_t' type-id='95e97e5f' id='41060289'/>
    <typedef-decl name='ssize_t' type-id='41060289' id='79a0948f'/>
    <array-type-def dimensions='1' type-id='8f92235e' size-in-bits='96' id='6f7eb9e8'>
      <subrange length='3' type-id='f0981eeb' id='56f209d2'/>
    </array-type-def>
    <pointer-type-def type-id='84a5c3d4' size-in-bits='64' id='769cf345'/>
    <qualified-type-def type-id='d2eefc4d' const='yes' id='c46c6f9c'/>
    <pointer-type-def type-id='c46c6f9c' size-in-bits='64' id='ecb3db82'/>
    <pointer-type-def type-id='fb7ff3c3' size-in-bits='64' id='f14c98d3'/>
    <pointer-type-def type-id='52e07981' size-in-bits='64' id='06282f29'/>
    <pointer-type-def type-id='2b6901f2' size-in-bits='64' id='7e9ee4b7'/>
    <pointer-type-def type-id='cc0852a4' size-in-bits='64' id='39cf94f2'/>
    <pointer-type-def type-id='dae1d6d0' size-in-bits='64' id='9e932776'/>
    <pointer-type-def type-id='b96825af' size-in-bits='64' id='ae3e8ca6'/>
    <function-decl name='suet_query_device' mangled-name='suet_query_device' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_query_device@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='f14c98d3'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_query_device_sized' mangled-name='suet_query_device_sized' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_query_device_sized@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='ecb3db82'/>
      <parameter type-id='06282f29'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_query_port' mangled-name='suet_query_port' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_query_port@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='b96825af'/>
      <parameter type-id='9e932776'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_query_pkey' mangled-name='suet_query_pkey' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_query_pkey@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='b96825af'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='769cf345'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_query_gid_ex' mangled-name='suet_query_gid_ex' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_query_gid_ex@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='39cf94f2'/>
      <parameter type-id='8f92235e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_query_gid' mangled-name='suet_query_gid' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_query_gid@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='b96825af'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='7e9ee4b7'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_query_gid_table' mangled-name='suet_query_gid_table' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_query_gid_table@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='39cf94f2'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='8f92235e'/>
      <return type-id='79a0948f'/>
    </function-decl>
    <function-decl name='suet_select_gid' mangled-name='suet_select_gid' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_select_gid@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='f7325513'/>
      <parameter type-id='5f82e9a8'/>
      <parameter type-id='ae3e8ca6'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/receive_queue.c' language='LANG_C11'>
    <enum-decl name='suet_peek_action' id='5541fd60'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SUET_PEEK_LOOK' value='0'/>
      <enumerator name='SUET_PEEK_CLAIM' value='1'/>
      <enumerator name='SUET_PEEK_DISCARD' value='2'/>
    </enum-decl>
    <class-decl name='suet_match' size-in-bits='320' is-struct='yes' visibility='default' id='5fadc6ea'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='src_id' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='tag' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='ignore' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='source' type-id='2b6901f2' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_recv_wr' size-in-bits='256' is-struct='yes' visibility='default' id='ac47f097'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='wr_id' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='next' type-id='e01e3a1f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='sg_list' type-id='c2c81980' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='num_sge' type-id='95e97e5e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_recv_wr64' size-in-bits='256' is-struct='yes' visibility='default' id='8d7026c5'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='wr_id' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='next' type-id='1e8df2f5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='sg_list' type-id='0692abfe' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='num_sge' type-id='95e97e5e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_recv_wr_ex' size-in-bits='576' is-struct='yes' visibility='default' id='ffdd366d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='wr_id' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='sg_list' type-id='bbe86e53' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='num_sge' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='min_free' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='match' type-id='5fadc6ea' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='claim' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <qualified-type-def type-id='5fadc6ea' const='yes' id='232d0163'/>
    <pointer-type-def type-id='232d0163' size-in-bits='64' id='a8d905eb'/>
    <qualified-type-def type-id='ffdd366d' const='yes' id='bf4f0f4a'/>
    <pointer-type-def type-id='bf4f0f4a' size-in-bits='64' id='89753420'/>
    <qualified-type-def type-id='6f20ee42' const='yes' id='ec9cd86b'/>
    <pointer-type-def type-id='ec9cd86b' size-in-bits='64' id='bbe86e53'/>
    <pointer-type-def type-id='ac47f097' size-in-bits='64' id='e01e3a1f'/>
    <pointer-type-def type-id='e01e3a1f' size-in-bits='64' id='0495a16f'/>
    <pointer-type-def type-id='8d7026c5' size-in-bits='64' id='1e8df2f5'/>
    <pointer-type-def type-id='1e8df2f5' size-in-bits='64' id='f875550d'/>
    <function-decl name='suet_post_recv' mangled-name='suet_post_recv' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_post_recv@@SUET_1.0'>
      <parameter type-id='f7f23c06'/>
      <parameter type-id='e01e3a1f'/>
      <parameter type-id='0495a16f'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_post_srq_recv' mangled-name='suet_post_srq_recv' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_post_srq_recv@@SUET_1.0'>
      <parameter type-id='7fdf62af'/>
      <parameter type-id='e01e3a1f'/>
      <parameter type-id='0495a16f'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_post_recv64' mangled-name='suet_post_recv64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_post_recv64@@SUET_1.0'>
      <parameter type-id='f7f23c06'/>
      <parameter type-id='1e8df2f5'/>
      <parameter type-id='f875550d'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_post_recv_ex' mangled-name='suet_post_recv_ex' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_post_recv_ex@@SUET_1.0'>
      <parameter type-id='f7f23c06'/>
      <parameter type-id='89753420'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_peek' mangled-name='suet_peek' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_peek@@SUET_1.0'>
      <parameter type-id='f7f23c06'/>
      <parameter type-id='a8d905eb'/>
      <parameter type-id='5541fd60'/>
      <parameter type-id='cdcded79'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_cancel_recv' mangled-name='suet_cancel_recv' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_cancel_recv@@SUET_1.0'>
      <parameter type-id='f7f23c06'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/region.c' language='LANG_C11'>
    <class-decl name='suet_mr' size-in-bits='512' is-struct='yes' visibility='default' id='f5b28ed2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='context' type-id='ced2314e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='pd' type-id='6ebb3265' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='addr' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='length' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='handle' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='lkey' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='rkey' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='lkey64' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='rkey64' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_mr_init_attr' size-in-bits='704' is-struct='yes' visibility='default' id='2e7caf69'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='length' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='access' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='comp_mask' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='iova' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='addr' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='fd' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='fd_offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='job_key' type-id='6107494a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='rkey' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='cur_mr' type-id='15f0c3f0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='derive_cnt' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <pointer-type-def type-id='f5b28ed2' size-in-bits='64' id='15f0c3f0'/>
    <pointer-type-def type-id='2e7caf69' size-in-bits='64' id='367abf91'/>
    <function-decl name='suet_reg_mr_ex' mangled-name='suet_reg_mr_ex' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_reg_mr_ex@@SUET_1.0'>
      <parameter type-id='6ebb3265'/>
      <parameter type-id='367abf91'/>
      <return type-id='15f0c3f0'/>
    </function-decl>
    <function-decl name='suet_reg_mr' mangled-name='suet_reg_mr' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_reg_mr@@SUET_1.0'>
      <parameter type-id='6ebb3265'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='f0981eec'/>
      <return type-id='15f0c3f0'/>
    </function-decl>
    <function-decl name='suet_reg_mr_iova' mangled-name='suet_reg_mr_iova' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_reg_mr_iova@@SUET_1.0'>
      <parameter type-id='6ebb3265'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='f0981eec'/>
      <return type-id='15f0c3f0'/>
    </function-decl>
    <function-decl name='suet_alloc_offload_mr' mangled-name='suet_alloc_offload_mr' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_alloc_offload_mr@@SUET_1.0'>
      <parameter type-id='6ebb3265'/>
      <parameter type-id='367abf91'/>
      <return type-id='15f0c3f0'/>
    </function-decl>
    <function-decl name='suet_dereg_mr' mangled-name='suet_dereg_mr' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_dereg_mr@@SUET_1.0'>
      <parameter type-id='15f0c3f0'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_rereg_mr' mangled-name='suet_rereg_mr' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_rereg_mr@@SUET_1.0'>
      <parameter type-id='15f0c3f0'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='6ebb3265'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/report.c' language='LANG_C11'>
    <pointer-type-def type-id='9c313c2d' size-in-bits='64' id='5d6479ae'/>
    <function-decl name='suet_report_context' mangled-name='suet_report_context' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_report_context@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='8f92235e'/>
      <return type-id='d191d117'/>
    </function-decl>
    <function-decl name='suet_query_counter' mangled-name='suet_query_counter' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_query_counter@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/report_socket.c' language='LANG_C11'>
    <function-decl name='suet_report_device' mangled-name='suet_report_device' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_report_device@@SUET_1.0'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='8f92235e'/>
      <return type-id='d191d117'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/rkey.c' language='LANG_C11'>
    <function-decl name='suet_attach_mr' mangled-name='suet_attach_mr' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_attach_mr@@SUET_1.0'>
      <parameter type-id='f7f23c06'/>
      <parameter type-id='15f0c3f0'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_detach_mr' mangled-name='suet_detach_mr' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_detach_mr@@SUET_1.0'>
      <parameter type-id='f7f23c06'/>
      <parameter type-id='15f0c3f0'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/semantics.c' language='LANG_C11'>
    <function-decl name='suet_query_qp_semantics' mangled-name='suet_query_qp_semantics' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_query_qp_semantics@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='3cb13230'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='b96825af'/>
      <parameter type-id='c28932c4'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/setters.c' language='LANG_C11'>
    <class-decl name='suet_data_buf' size-in-bits='128' is-struct='yes' visibility='default' id='550862f3'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='addr' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='length' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_piece' size-in-bits='192' is-struct='yes' visibility='default' id='cb9d1f09'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='addr' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='remote_addr' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='length' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_stride' size-in-bits='384' is-struct='yes' visibility='default' id='9850b98c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='first' type-id='cb9d1f09' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='local_stride' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='remote_stride' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='count' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2'/>
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
    <qualified-type-def type-id='550862f3' const='yes' id='311743d8'/>
    <pointer-type-def type-id='311743d8' size-in-bits='64' id='399ff5f6'/>
    <qualified-type-def type-id='cb9d1f09' const='yes' id='fd412b4c'/>
    <pointer-type-def type-id='fd412b4c' size-in-bits='64' id='13975192'/>
    <qualified-type-def type-id='670d2878' const='yes' id='362af0a9'/>
    <pointer-type-def type-id='362af0a9' size-in-bits='64' id='c8989e39'/>
    <qualified-type-def type-id='9850b98c' const='yes' id='d16623bf'/>
    <pointer-type-def type-id='d16623bf' size-in-bits='64' id='38ca038f'/>
    <function-decl name='suet_wr_set_ru_addr' mangled-name='suet_wr_set_ru_addr' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_set_ru_addr@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='805daf8e'/>
      <parameter type-id='f0981eec'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_set_job_key' mangled-name='suet_wr_set_job_key' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_set_job_key@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='8f92235e'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_set_ud_addr' mangled-name='suet_wr_set_ud_addr' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_set_ud_addr@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='480e0d6e'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='8f92235e'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_set_sge' mangled-name='suet_wr_set_sge' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_set_sge@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='8f92235e'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_set_sge64' mangled-name='suet_wr_set_sge64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_set_sge64@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='8f92235e'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_set_sge_list' mangled-name='suet_wr_set_sge_list' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_set_sge_list@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='bbe86e53'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_set_sge64_list' mangled-name='suet_wr_set_sge64_list' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_set_sge64_list@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='c8989e39'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_set_inline_data' mangled-name='suet_wr_set_inline_data' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_set_inline_data@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_set_inline_data_list' mangled-name='suet_wr_set_inline_data_list' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_set_inline_data_list@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='399ff5f6'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_set_pieces' mangled-name='suet_wr_set_pieces' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_set_pieces@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='13975192'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='suet_wr_set_stride' mangled-name='suet_wr_set_stride' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_wr_set_stride@@SUET_1.0'>
      <parameter type-id='d7b3bc76'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='38ca038f'/>
      <return type-id='48b5725f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/settings.c' language='LANG_C11'>
    <class-decl name='suet_context_attr' size-in-bits='704' is-struct='yes' visibility='default' id='dfd14912'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='queues' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='first_pid_on_fep' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='pid_on_fep_count' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='settings' type-id='a249f765' visibility='default'/>
      </data-member>
    </class-decl>
    <pointer-type-def type-id='dfd14912' size-in-bits='64' id='1a6ee580'/>
    <function-decl name='suet_query_context' mangled-name='suet_query_context' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_query_context@@SUET_1.0'>
      <parameter type-id='ced2314e'/>
      <parameter type-id='1a6ee580'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='user/verbs/srq.c' language='LANG_C11'>
    <class-decl name='suet_srq_attr' size-in-bits='96' is-struct='yes' visibility='default' id='bc37ba1b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='max_wr' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='max_sge' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='srq_limit' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='suet_srq_init_attr' size-in-bits='192' is-struct='yes' visibility='default' id='c43df588'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='srq_context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='attr' type-id='bc37ba1b' visibility='default'/>
      </data-member>
    </class-decl>
    <pointer-type-def type-id='bc37ba1b' size-in-bits='64' id='5ba8b68b'/>
    <pointer-type-def type-id='c43df588' size-in-bits='64' id='b3bde47e'/>
    <function-decl name='suet_create_srq' mangled-name='suet_create_srq' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_create_srq@@SUET_1.0'>
      <parameter type-id='6ebb3265'/>
      <parameter type-id='b3bde47e'/>
      <return type-id='7fdf62af'/>
    </function-decl>
    <function-decl name='suet_modify_srq' mangled-name='suet_modify_srq' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_modify_srq@@SUET_1.0'>
      <parameter type-id='7fdf62af'/>
      <parameter type-id='5ba8b68b'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_query_srq' mangled-name='suet_query_srq' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_query_srq@@SUET_1.0'>
      <parameter type-id='7fdf62af'/>
      <parameter type-id='5ba8b68b'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='suet_destroy_srq' mangled-name='suet_destroy_srq' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='suet_destroy_srq@@SUET_1.0'>
      <parameter type-id='7fdf62af'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
</abi-corpus>
