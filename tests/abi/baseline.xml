<abi-corpus version='2.1' soname='libtonnage.so.0'>
  <elf-function-symbols>
    <elf-symbol name='tonn_alloc' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_alloc_placed' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_alloc_with' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_arena_create' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_arena_describe' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_arena_destroy' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_arena_offer' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_arena_pause' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_arena_resume' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_arg_buffer' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_arg_range' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_arg_value' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_backend_count' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_backend_describe' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_backend_entry' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_backend_register' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_budget_charge' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_budget_count' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_budget_describe' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_budget_describe_at' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_budget_refund' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_budget_remove' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_budget_reserve' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_budget_set' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_buffer_describe' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_buffer_find' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_buffer_native' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_buffer_receive' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_buffer_resize' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_buffer_send' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_buffer_use' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_buffer_wrap' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_close' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_context_option_count' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_context_set_log' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_copy' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_copy_2d' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_default_context' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_device_active' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_device_at' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_device_by_ordinal' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_device_context' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_device_count' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_device_describe' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_device_find' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_device_lend_context' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_device_native' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_device_reserve' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_device_reset_peaks' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_device_set_active' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_device_stats' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_device_stream' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_device_trim' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_dlpack_export' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_dlpack_export_legacy' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_dlpack_import' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_dlpack_import_legacy' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_event_destroy' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_event_elapsed_ms' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_event_query' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_event_record' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_event_sync' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_fill' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_free' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_free_pointer' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_holders_visit' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_host_alloc' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_host_free' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_host_free_async' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_last_error' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_malloc' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_malloc_ready' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_open' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_open_with' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_option_count' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_option_describe' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_peer_describe' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_peer_disable' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_peer_enable' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_plan_add_layer' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_plan_add_stage' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_plan_apply' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_plan_compute' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_plan_create' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_plan_describe_layer' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_plan_describe_stage' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_plan_destroy' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_program_compile' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_program_create' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_program_destroy' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_range_split' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_read' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_read_async' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_reclaim_add' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_reclaim_remove' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_record_stream' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_run' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_size_parse' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_status_name' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_stream_call' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_stream_create' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_stream_destroy' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_stream_device' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_stream_from_native' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_stream_lend' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_stream_native' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_stream_set_arena' version='TONNAGE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_stream_set_budget' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_stream_sync' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_stream_wait' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_stream_wait_event' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_submit' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_tensor_alloc' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_tensor_bytes' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_tensor_read' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_tensor_view' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_tensor_write' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_version' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_write' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_write_async' version='TONNAGE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <elf-variable-symbols>
    <elf-symbol name='tonn_constants' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_alloc_options' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_arena_info' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_arena_options' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_arena_state' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_arg' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_backend' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_backend_host' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_backend_info' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_backend_option' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_budget_info' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_buffer' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_buffer_info' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_choose_function' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_device_info' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_device_type' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_driver_device_info' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_driver_kernel' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_driver_launch' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_driver_location' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_driver_memory' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_driver_memory_request' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_driver_overrun' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_driver_parameter' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_driver_run' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_element_type' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_grid' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_holder_function' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_holder_info' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_host_function' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_kernel' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_launch' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_layer' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_layer_info' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_link' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_log_entry' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_log_function' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_log_kind' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_memory_kind' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_open_options' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_option_info' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_pause_mode' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_peer_info' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_placement' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_plan_buffers' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_plan_options' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_plan_refusal' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_policy' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_pressure' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_range' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_reclaim_function' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_reservation' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_split_options' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_stage' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_stage_info' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_stats' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_status' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_strategy' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_tensor' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_use' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_view' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_vulkan_context' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tonn_type_tonn_work' size='8' version='TONNAGE_0.1' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-variable-symbols>
  <abi-instr address-size='64' path='stub.c' language='LANG_C11'>
    <type-decl name='bool' size-in-bits='8' id='c894953d'/>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='1024' id='e3204322'>
      <subrange length='128' type-id='f0981eeb' id='1eb1687a'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='128' id='ac1fa8c0'>
      <subrange length='16' type-id='f0981eeb' id='848d0938'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='2048' id='d1617432'>
      <subrange length='256' type-id='f0981eeb' id='36e5b9fa'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='256' id='16dc656a'>
      <subrange length='32' type-id='f0981eeb' id='ae5bde82'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='512' id='59daf3ef'>
      <subrange length='64' type-id='f0981eeb' id='b10be967'/>
    </array-type-def>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
    <enum-decl name='constants' id='71b97ec5'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='value_of_TONN_BACKEND_ABI_VERSION' value='2'/>
      <enumerator name='value_of_TONN_BACKEND_EMULATED' value='1'/>
      <enumerator name='value_of_TONN_BACKEND_LAST_RESORT' value='4'/>
      <enumerator name='value_of_TONN_BACKEND_PORTABLE' value='2'/>
      <enumerator name='value_of_TONN_CAN_DEFER' value='8'/>
      <enumerator name='value_of_TONN_CAN_GATE' value='16'/>
      <enumerator name='value_of_TONN_CAN_KEEP_ADDRESSES' value='64'/>
      <enumerator name='value_of_TONN_CAN_MANAGE' value='4'/>
      <enumerator name='value_of_TONN_CAN_POINT' value='1'/>
      <enumerator name='value_of_TONN_CAN_REMAP' value='2'/>
      <enumerator name='value_of_TONN_CAN_SEND' value='128'/>
      <enumerator name='value_of_TONN_CAN_SHARE_EVENTS' value='32'/>
      <enumerator name='value_of_TONN_DEFAULT_LAYERS_PER_STAGE' value='4'/>
      <enumerator name='value_of_TONN_DLPACK_ON_STREAM' value='2'/>
      <enumerator name='value_of_TONN_DLPACK_READ_ONLY' value='1'/>
      <enumerator name='value_of_TONN_LEND_CHECKED' value='2'/>
      <enumerator name='value_of_TONN_LEND_STEADY' value='1'/>
      <enumerator name='value_of_TONN_MAX_RANK' value='8'/>
      <enumerator name='value_of_TONN_NO_INDEX' value='-1'/>
      <enumerator name='value_of_TONN_NO_LIMIT' value='-1'/>
      <enumerator name='value_of_TONN_PLAN_FASTEST' value='2'/>
      <enumerator name='value_of_TONN_PLAN_FEWEST_STAGES' value='1'/>
      <enumerator name='value_of_TONN_PLAN_SPILL' value='4'/>
      <enumerator name='value_of_TONN_READS' value='1'/>
      <enumerator name='value_of_TONN_REQUEST_MANAGED' value='1'/>
      <enumerator name='value_of_TONN_REQUEST_PINNED' value='2'/>
      <enumerator name='value_of_TONN_REQUEST_READ_ONLY' value='8'/>
      <enumerator name='value_of_TONN_REQUEST_SHAREABLE' value='4'/>
      <enumerator name='value_of_TONN_SEND_READ_ONLY' value='1'/>
      <enumerator name='value_of_TONN_WRITES' value='2'/>
    </enum-decl>
    <enum-decl name='tonn_arena_state' id='30de7cfb'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TONN_ARENA_AWAKE' value='0'/>
      <enumerator name='TONN_ARENA_OFFERED' value='1'/>
      <enumerator name='TONN_ARENA_PAUSED' value='2'/>
    </enum-decl>
    <enum-decl name='tonn_device_type' id='1f2afab1'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TONN_DEVICE_GPU' value='1'/>
      <enumerator name='TONN_DEVICE_CPU' value='2'/>
      <enumerator name='TONN_DEVICE_ACCELERATOR' value='3'/>
      <enumerator name='TONN_DEVICE_EMULATED' value='4'/>
    </enum-decl>
    <enum-decl name='tonn_element_type' id='390f0fdf'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TONN_BOOL' value='1'/>
      <enumerator name='TONN_INT8' value='2'/>
      <enumerator name='TONN_INT16' value='3'/>
      <enumerator name='TONN_INT32' value='4'/>
      <enumerator name='TONN_INT64' value='5'/>
      <enumerator name='TONN_UINT8' value='6'/>
      <enumerator name='TONN_UINT16' value='7'/>
      <enumerator name='TONN_UINT32' value='8'/>
      <enumerator name='TONN_UINT64' value='9'/>
      <enumerator name='TONN_FLOAT16' value='10'/>
      <enumerator name='TONN_BFLOAT16' value='11'/>
      <enumerator name='TONN_FLOAT32' value='12'/>
      <enumerator name='TONN_FLOAT64' value='13'/>
      <enumerator name='TONN_COMPLEX64' value='14'/>
      <enumerator name='TONN_COMPLEX128' value='15'/>
      <enumerator name='TONN_FLOAT8_E4M3FN' value='16'/>
      <enumerator name='TONN_FLOAT8_E5M2' value='17'/>
    </enum-decl>
    <enum-decl name='tonn_link' id='606550e2'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TONN_LINK_NONE' value='0'/>
      <enumerator name='TONN_LINK_SELF' value='1'/>
      <enumerator name='TONN_LINK_PCIE' value='2'/>
      <enumerator name='TONN_LINK_NVLINK' value='3'/>
      <enumerator name='TONN_LINK_XGMI' value='4'/>
    </enum-decl>
    <enum-decl name='tonn_log_kind' id='cc70c2fb'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TONN_LOG_NOTICE' value='0'/>
      <enumerator name='TONN_LOG_LEAK' value='1'/>
      <enumerator name='TONN_LOG_RACE' value='2'/>
      <enumerator name='TONN_LOG_FAULT' value='3'/>
    </enum-decl>
    <enum-decl name='tonn_memory_kind' id='2f2ad5b0'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TONN_MEMORY_DEVICE' value='0'/>
      <enumerator name='TONN_MEMORY_MANAGED' value='1'/>
    </enum-decl>
    <enum-decl name='tonn_pause_mode' id='95663156'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TONN_PAUSE_KEEP' value='0'/>
      <enumerator name='TONN_PAUSE_DISCARD' value='1'/>
    </enum-decl>
    <enum-decl name='tonn_policy' id='4b6ceecc'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TONN_POLICY_MOST_FREE' value='0'/>
      <enumerator name='TONN_POLICY_ROUND_ROBIN' value='1'/>
      <enumerator name='TONN_POLICY_NAMED' value='2'/>
      <enumerator name='TONN_POLICY_NEAR' value='3'/>
      <enumerator name='TONN_POLICY_CALLBACK' value='4'/>
    </enum-decl>
    <enum-decl name='tonn_status' id='180a48f4'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TONN_OK' value='0'/>
      <enumerator name='TONN_OVER_BUDGET' value='1'/>
      <enumerator name='TONN_OUT_OF_MEMORY' value='2'/>
      <enumerator name='TONN_INVALID_ARGUMENT' value='3'/>
      <enumerator name='TONN_STALE_HANDLE' value='4'/>
      <enumerator name='TONN_BAD_CONFIG' value='5'/>
      <enumerator name='TONN_UNAVAILABLE' value='6'/>
      <enumerator name='TONN_UNSUPPORTED' value='7'/>
      <enumerator name='TONN_TIMEOUT' value='8'/>
      <enumerator name='TONN_DEVICE_LOST' value='9'/>
      <enumerator name='TONN_DRIVER_ERROR' value='10'/>
      <enumerator name='TONN_OUT_OF_HOST_MEMORY' value='11'/>
      <enumerator name='TONN_CLOSED' value='12'/>
      <enumerator name='TONN_RACE' value='13'/>
      <enumerator name='TONN_PAUSED' value='14'/>
    </enum-decl>
    <enum-decl name='tonn_strategy' id='4be3d563'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TONN_STRATEGY_ADAPTIVE' value='0'/>
      <enumerator name='TONN_STRATEGY_SINGLE' value='1'/>
      <enumerator name='TONN_STRATEGY_FIXED' value='2'/>
    </enum-decl>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <array-type-def dimensions='1' type-id='9da381c4' size-in-bits='512' id='e9d3a943'>
      <subrange length='8' type-id='f0981eeb' id='56e0c0b1'/>
    </array-type-def>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <array-type-def dimensions='1' type-id='b59d7dce' size-in-bits='192' id='3160e158'>
      <subrange length='3' type-id='f0981eeb' id='56f209d2'/>
    </array-type-def>
    <class-decl name='tonn_alloc_options' size-in-bits='640' is-struct='yes' visibility='default' id='e4d7ce7f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='label' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='alignment' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='budget' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='timeout_ms' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='kind' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='dedicated' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='max_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='shareable' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='may_move' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='ready' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='arena' type-id='b9de1fde' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_arena_info' size-in-bits='512' is-struct='yes' visibility='default' id='6ea376e5'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='device' type-id='921f1bc3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='label' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='live_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='reserved_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='host_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='pause_count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='state' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='keeps_addresses' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_arena_options' size-in-bits='128' is-struct='yes' visibility='default' id='b961dc05'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='label' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_arg' size-in-bits='320' is-struct='yes' visibility='default' id='2e84eff7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='buffer' type-id='5fbf7340' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='value' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_backend' size-in-bits='4032' is-struct='yes' visibility='default' id='bcb419bf'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='abi_version' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='open' type-id='58cd3a13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='close' type-id='b5f74dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='device_describe' type-id='af886829' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='device_free_bytes' type-id='f5a72026' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='device_open' type-id='5997bed0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='device_close' type-id='8759b149' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='device_native' type-id='987c5c3c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='device_context' type-id='221f0659' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='memory_alloc' type-id='2207154f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='memory_free' type-id='bc43271e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='memory_check' type-id='ae0e3394' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='stream_create' type-id='80389bed' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='stream_destroy' type-id='ef2bd9e3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='stream_sync' type-id='8bba7a02' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='stream_native' type-id='5d255a33' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='write' type-id='0f31da2a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='read' type-id='0f31da2a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='copy' type-id='0f31da2a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='fill' type-id='33355d3f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='call' type-id='bf47038d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='event_record' type-id='8cd79997' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='event_query' type-id='46758588' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='event_sync' type-id='bd92b7c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1600'>
        <var-decl name='event_elapsed_ms' type-id='41ae17de' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1664'>
        <var-decl name='event_release' type-id='90cafddf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1728'>
        <var-decl name='stream_wait_event' type-id='4ec49df1' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1792'>
        <var-decl name='gate_create' type-id='f4e7a01c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1856'>
        <var-decl name='gate_open' type-id='1af5f43a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1920'>
        <var-decl name='range_reserve' type-id='2207154f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1984'>
        <var-decl name='range_release' type-id='7289b8d5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2048'>
        <var-decl name='pages_create' type-id='e12b64fa' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2112'>
        <var-decl name='pages_destroy' type-id='b280a055' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2176'>
        <var-decl name='pages_map' type-id='28bc122a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2240'>
        <var-decl name='pages_unmap' type-id='dd5dc036' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2304'>
        <var-decl name='device_borrow' type-id='b0842fa4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='stream_borrow' type-id='4181998d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2432'>
        <var-decl name='stream_return' type-id='ef2bd9e3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2496'>
        <var-decl name='stream_check' type-id='b3f13121' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2560'>
        <var-decl name='graph_watch' type-id='bf47038d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2624'>
        <var-decl name='peer_describe' type-id='edcf183f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2688'>
        <var-decl name='peer_enable' type-id='5d148959' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2752'>
        <var-decl name='peer_disable' type-id='5d148959' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2816'>
        <var-decl name='copy_rows' type-id='df2b64b0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2880'>
        <var-decl name='stream_launch' type-id='3b06ba1b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2944'>
        <var-decl name='kernel_run' type-id='3aa0e72e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3008'>
        <var-decl name='memory_mark' type-id='de041e49' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3072'>
        <var-decl name='options' type-id='2e733500' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3136'>
        <var-decl name='option_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3200'>
        <var-decl name='option_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3264'>
        <var-decl name='pages_export' type-id='4321b27b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3328'>
        <var-decl name='pages_import' type-id='42152e69' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3392'>
        <var-decl name='pages_protect' type-id='8246114c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3456'>
        <var-decl name='program_build' type-id='5293f1d2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3520'>
        <var-decl name='program_describe' type-id='e9a97e47' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3584'>
        <var-decl name='program_destroy' type-id='a19f386b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3648'>
        <var-decl name='program_run' type-id='0a5f5207' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3712'>
        <var-decl name='alias_create' type-id='ae40ad5d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3776'>
        <var-decl name='alias_release' type-id='f1a62275' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3840'>
        <var-decl name='stream_identify' type-id='da63830d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3904'>
        <var-decl name='memory_expose' type-id='8c85eff7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3968'>
        <var-decl name='device_report' type-id='2aaf7194' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_backend_host' size-in-bits='320' is-struct='yes' visibility='default' id='9772d312'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='fail' type-id='5f9743af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='option' type-id='199172b0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='option_origin' type-id='fdce0c12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='parse_size' type-id='753a21d1' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_backend_info' size-in-bits='384' is-struct='yes' visibility='default' id='0d497b3c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reason' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='path' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='available' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='is_last_resort' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_backend_option' size-in-bits='384' is-struct='yes' visibility='default' id='90ed1179'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='key' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='default_value' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='syntax' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='help' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='words' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='check' type-id='a960f5aa' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_budget_info' size-in-bits='2624' is-struct='yes' visibility='default' id='57ab1e05'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='d1617432' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2112'>
        <var-decl name='limit_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2176'>
        <var-decl name='live_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2240'>
        <var-decl name='peak_live_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2304'>
        <var-decl name='charged_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='reservation_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2432'>
        <var-decl name='remaining_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2496'>
        <var-decl name='allocation_count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2560'>
        <var-decl name='refusal_count' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_buffer' size-in-bits='64' is-struct='yes' naming-typedef-id='5fbf7340' visibility='default' id='564943cb'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='id' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_buffer_info' size-in-bits='640' is-struct='yes' visibility='default' id='5a848be0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='device' type-id='921f1bc3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='label' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='pointer' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='memory' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='kind' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='dedicated' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='496'>
        <var-decl name='wrapped' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='max_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='shareable' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='592'>
        <var-decl name='received' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='608'>
        <var-decl name='read_only' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_device_info' size-in-bits='1088' is-struct='yes' visibility='default' id='a279d2c8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='vendor' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='backend' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='architecture' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='pci_address' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='uuid' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='total_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='free_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='largest_allocation_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='alignment_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='page_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='index' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='800'>
        <var-decl name='native_ordinal' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='type' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='864'>
        <var-decl name='capabilities' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='compute_major' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='928'>
        <var-decl name='compute_minor' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='free_known' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='992'>
        <var-decl name='unified_memory' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='driver' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_driver_device_info' size-in-bits='6336' is-struct='yes' visibility='default' id='9ee5c26b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='d1617432' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2112'>
        <var-decl name='vendor' type-id='e3204322' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3136'>
        <var-decl name='architecture' type-id='59daf3ef' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3648'>
        <var-decl name='pci_address' type-id='ac1fa8c0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3776'>
        <var-decl name='uuid' type-id='fa9986a5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3904'>
        <var-decl name='total_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3968'>
        <var-decl name='largest_allocation_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4032'>
        <var-decl name='alignment_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4096'>
        <var-decl name='page_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4160'>
        <var-decl name='type' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4192'>
        <var-decl name='capabilities' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4224'>
        <var-decl name='compute_major' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4256'>
        <var-decl name='compute_minor' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4288'>
        <var-decl name='unified_memory' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4320'>
        <var-decl name='remap_on_request' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4352'>
        <var-decl name='dlpack_type' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4416'>
        <var-decl name='wants_marks' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4480'>
        <var-decl name='is_exact' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4544'>
        <var-decl name='driver' type-id='e3204322' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='5568'>
        <var-decl name='count_without_domain' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='5632'>
        <var-decl name='visibility_variable' type-id='16dc656a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='5888'>
        <var-decl name='vendor_backend' type-id='ac1fa8c0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='6016'>
        <var-decl name='is_hidden' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='6080'>
        <var-decl name='free_is_limit' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='6144'>
        <var-decl name='largest_range_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='6208'>
        <var-decl name='total_range_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='6272'>
        <var-decl name='frees_promptly' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_driver_kernel' size-in-bits='512' is-struct='yes' visibility='default' id='8b718515'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='parameters' type-id='ffea5f6e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='parameter_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='most_group_items' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='required_local' type-id='3160e158' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_driver_launch' size-in-bits='320' is-struct='yes' visibility='default' id='1dd8b823'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='launch' type-id='6344d28c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='accesses' type-id='713a56f5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='run' type-id='c4fd8891' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='user_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_driver_location' size-in-bits='384' is-struct='yes' visibility='default' id='dd918a57'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='handle' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='address' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='pitch' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='on_host' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_driver_memory' size-in-bits='128' is-struct='yes' visibility='default' id='5e70c493'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='handle' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='address' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_driver_memory_request' size-in-bits='256' is-struct='yes' visibility='default' id='a5e5db7d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='group_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_driver_overrun' size-in-bits='128' is-struct='yes' visibility='default' id='0fb7645b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='view' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='offset' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_driver_parameter' size-in-bits='64' is-struct='yes' visibility='default' id='efd049bf'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='access' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='bytes' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_driver_run' size-in-bits='704' is-struct='yes' visibility='default' id='98b6ea85'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='program' type-id='eac3859a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='kernel' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='grid' type-id='65f8488e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='views' type-id='2ad8b727' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='values' type-id='7acd98a2' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_grid' size-in-bits='384' is-struct='yes' visibility='default' id='f1c1b281'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='global' type-id='3160e158' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='local' type-id='3160e158' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_holder_info' size-in-bits='832' is-struct='yes' visibility='default' id='e7eae8fc'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='budget' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='device' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='device_name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='program' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='process_id' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='held_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='limit_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='awake_arena_count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='offered_arena_count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='paused_arena_count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='offered_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='paused_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_kernel' size-in-bits='128' is-struct='yes' visibility='default' id='a3c3be08'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='backend' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='launch' type-id='e574ab51' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_launch' size-in-bits='512' is-struct='yes' visibility='default' id='f55a8c96'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='native_stream' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='native_device' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='native_context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='views' type-id='2ad8b727' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='view_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='arguments' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='device_index' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_layer' size-in-bits='320' is-struct='yes' visibility='default' id='772b2b66'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='cache_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='cost' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_layer_info' size-in-bits='256' is-struct='yes' visibility='default' id='cd798eff'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='device' type-id='921f1bc3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='stage' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_log_entry' size-in-bits='384' is-struct='yes' visibility='default' id='a9c4e232'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='text' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='label' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='site' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='device_index' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='kind' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_open_options' size-in-bits='192' is-struct='yes' visibility='default' id='0622ee9c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='options' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='overrides' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_option_info' size-in-bits='384' is-struct='yes' visibility='default' id='11a167b9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='key' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='value' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='origin' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='syntax' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='help' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_peer_info' size-in-bits='192' is-struct='yes' visibility='default' id='06b5d96a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='reason' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='link' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='can_access' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='176'>
        <var-decl name='enabled' type-id='149c6638' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_placement' size-in-bits='448' is-struct='yes' visibility='default' id='a3b07170'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='device' type-id='921f1bc3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='choose' type-id='1a0bdf38' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='user_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='streams' type-id='13cefa90' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='stream_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='policy' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_plan_buffers' size-in-bits='256' is-struct='yes' visibility='default' id='9bb06b6a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='layers' type-id='78cc147b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='caches' type-id='78cc147b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='scratch' type-id='78cc147b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_plan_options' size-in-bits='256' is-struct='yes' visibility='default' id='17b67ab3'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='layers_per_stage' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='tied_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='strategy' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_plan_refusal' size-in-bits='256' is-struct='yes' visibility='default' id='9c8cac91'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='layer' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='stage' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='shortfall_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_pressure' size-in-bits='320' is-struct='yes' visibility='default' id='515109b2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='device' type-id='921f1bc3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='budget' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='request_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='wanted_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_range' size-in-bits='128' is-struct='yes' visibility='default' id='97585f62'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='first' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_reservation' size-in-bits='128' is-struct='yes' visibility='default' id='5df8da49'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='device' type-id='921f1bc3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_split_options' size-in-bits='192' is-struct='yes' visibility='default' id='1cd7673a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='weights' type-id='a6370261' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='alignment' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_stage' size-in-bits='320' is-struct='yes' visibility='default' id='9a9ea79d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='device' type-id='921f1bc3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='capacity_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='scratch_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='speed' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_stage_info' size-in-bits='512' is-struct='yes' visibility='default' id='5f624a16'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='device' type-id='921f1bc3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='first_layer' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='layer_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='padded_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='capacity_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='time' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_stats' size-in-bits='960' is-struct='yes' visibility='default' id='9cc50e9c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='live_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='peak_live_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='reserved_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='peak_reserved_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='budget_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='allocation_count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='remaining_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='driver_call_count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='mapped_page_count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='host_live_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='host_reserved_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='charged_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='set_aside_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='waiting_count' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_tensor' size-in-bits='960' is-struct='yes' visibility='default' id='45f76394'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='device' type-id='921f1bc3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='buffer' type-id='5fbf7340' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='element_count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='type' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='rank' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='shape' type-id='e9d3a943' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_use' size-in-bits='256' is-struct='yes' visibility='default' id='aa321b64'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='buffer' type-id='5fbf7340' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='access' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_view' size-in-bits='256' is-struct='yes' visibility='default' id='02d3bdc8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='pointer' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='memory' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_vulkan_context' size-in-bits='640' is-struct='yes' visibility='default' id='728edd2e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='instance' type-id='5c1a93e0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='physical_device' type-id='636058d0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='device' type-id='23bb09eb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='create_info' type-id='27b4e345' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='queue' type-id='bb9a7b60' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='queue_family' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='lock_queue' type-id='b7f9d8e6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='unlock_queue' type-id='b7f9d8e6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='user_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tonn_work' size-in-bits='512' is-struct='yes' visibility='default' id='678eddf0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='label' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='kernels' type-id='4a10ffdf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='kernel_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='uses' type-id='18916e01' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='use_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='arguments' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='argument_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2'/>
    <typedef-decl name='__uint16_t' type-id='f0981eec' id='253c2d2a'/>
    <typedef-decl name='__uint32_t' type-id='f0981eed' id='62f1140c'/>
    <typedef-decl name='__uint64_t' type-id='f0981eeb' id='8910171f'/>
    <typedef-decl name='__uint8_t' type-id='002ac4a6' id='c51d6389'/>
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
    <typedef-decl name='tonn_alloc_options' type-id='e4d7ce7f' id='10d04b06'/>
    <typedef-decl name='tonn_arena' type-id='9a733db8' id='22ae5991'/>
    <typedef-decl name='tonn_arena_info' type-id='6ea376e5' id='61bc4ad2'/>
    <typedef-decl name='tonn_arena_options' type-id='b961dc05' id='ecaef464'/>
    <typedef-decl name='tonn_arena_state' type-id='30de7cfb' id='301e4f7f'/>
    <typedef-decl name='tonn_arg' type-id='2e84eff7' id='d4e29ba6'/>
    <typedef-decl name='tonn_backend' type-id='bcb419bf' id='1d41b2aa'/>
    <typedef-decl name='tonn_backend_host' type-id='9772d312' id='26158259'/>
    <typedef-decl name='tonn_backend_info' type-id='0d497b3c' id='d9ff4d9b'/>
    <typedef-decl name='tonn_backend_option' type-id='90ed1179' id='45933fda'/>
    <typedef-decl name='tonn_budget_info' type-id='57ab1e05' id='801d6cbc'/>
    <typedef-decl name='tonn_buffer' type-id='564943cb' id='5fbf7340'/>
    <typedef-decl name='tonn_buffer_info' type-id='5a848be0' id='75bc813d'/>
    <typedef-decl name='tonn_choose_function' type-id='2b2fc66c' id='1a0bdf38'/>
    <typedef-decl name='tonn_context' type-id='b7ad5c8c' id='7a8461c1'/>
    <typedef-decl name='tonn_device' type-id='b000b863' id='1cc2ec28'/>
    <typedef-decl name='tonn_device_info' type-id='a279d2c8' id='0c46be55'/>
    <typedef-decl name='tonn_device_type' type-id='1f2afab1' id='f33b427d'/>
    <typedef-decl name='tonn_driver' type-id='361720cf' id='08bbc1e8'/>
    <typedef-decl name='tonn_driver_device' type-id='1ee7737a' id='aeb6fb23'/>
    <typedef-decl name='tonn_driver_device_info' type-id='9ee5c26b' id='b6b9ad88'/>
    <typedef-decl name='tonn_driver_event' type-id='cfa69698' id='c926544f'/>
    <typedef-decl name='tonn_driver_gate' type-id='c8ca9147' id='95b33f02'/>
    <typedef-decl name='tonn_driver_kernel' type-id='8b718515' id='b2f1f3c8'/>
    <typedef-decl name='tonn_driver_launch' type-id='1dd8b823' id='dac41a56'/>
    <typedef-decl name='tonn_driver_location' type-id='dd918a57' id='a70a4056'/>
    <typedef-decl name='tonn_driver_memory' type-id='5e70c493' id='c2b4457e'/>
    <typedef-decl name='tonn_driver_memory_request' type-id='a5e5db7d' id='6d2e55ec'/>
    <typedef-decl name='tonn_driver_overrun' type-id='0fb7645b' id='38f7e3b8'/>
    <typedef-decl name='tonn_driver_parameter' type-id='efd049bf' id='a5316a80'/>
    <typedef-decl name='tonn_driver_program' type-id='2470250c' id='d737561b'/>
    <typedef-decl name='tonn_driver_run' type-id='98b6ea85' id='7ae762ba'/>
    <typedef-decl name='tonn_driver_stream' type-id='81a650b0' id='0a4d0b15'/>
    <typedef-decl name='tonn_element_type' type-id='390f0fdf' id='2ab9d27b'/>
    <typedef-decl name='tonn_event' type-id='b796808f' id='d741b402'/>
    <typedef-decl name='tonn_grid' type-id='f1c1b281' id='65f8488e'/>
    <typedef-decl name='tonn_holder_function' type-id='588f105e' id='0326f29d'/>
    <typedef-decl name='tonn_holder_info' type-id='e7eae8fc' id='0a9e6b81'/>
    <typedef-decl name='tonn_host_function' type-id='b7f9d8e6' id='c4fd8891'/>
    <typedef-decl name='tonn_kernel' type-id='a3c3be08' id='c0ebc55f'/>
    <typedef-decl name='tonn_launch' type-id='f55a8c96' id='a41a9ec1'/>
    <typedef-decl name='tonn_layer' type-id='772b2b66' id='8f849dbb'/>
    <typedef-decl name='tonn_layer_info' type-id='cd798eff' id='3f9daad0'/>
    <typedef-decl name='tonn_link' type-id='606550e2' id='a33c778e'/>
    <typedef-decl name='tonn_log_entry' type-id='a9c4e232' id='01bdae17'/>
    <typedef-decl name='tonn_log_function' type-id='ff976044' id='9444bf9d'/>
    <typedef-decl name='tonn_log_kind' type-id='cc70c2fb' id='cb136b07'/>
    <typedef-decl name='tonn_memory_kind' type-id='2f2ad5b0' id='2be4db4c'/>
    <typedef-decl name='tonn_open_options' type-id='0622ee9c' id='520b0eef'/>
    <typedef-decl name='tonn_option_info' type-id='11a167b9' id='9e4d4bb0'/>
    <typedef-decl name='tonn_pause_mode' type-id='95663156' id='7499811a'/>
    <typedef-decl name='tonn_peer_info' type-id='06b5d96a' id='0c225a1f'/>
    <typedef-decl name='tonn_placement' type-id='a3b07170' id='1820df01'/>
    <typedef-decl name='tonn_plan' type-id='fe5b5e82' id='113ab41d'/>
    <typedef-decl name='tonn_plan_buffers' type-id='9bb06b6a' id='f00a5f59'/>
    <typedef-decl name='tonn_plan_options' type-id='17b67ab3' id='3a506e48'/>
    <typedef-decl name='tonn_plan_refusal' type-id='9c8cac91' id='dc9ea542'/>
    <typedef-decl name='tonn_policy' type-id='4b6ceecc' id='70009718'/>
    <typedef-decl name='tonn_pressure' type-id='515109b2' id='a94b56c9'/>
    <typedef-decl name='tonn_program' type-id='82845a5b' id='6911e846'/>
    <typedef-decl name='tonn_range' type-id='97585f62' id='d0bc9f43'/>
    <typedef-decl name='tonn_reclaim_function' type-id='430e8302' id='c7d21d02'/>
    <typedef-decl name='tonn_reservation' type-id='5df8da49' id='fe35cf80'/>
    <typedef-decl name='tonn_split_options' type-id='1cd7673a' id='7bd1c9c7'/>
    <typedef-decl name='tonn_stage' type-id='9a9ea79d' id='a407e810'/>
    <typedef-decl name='tonn_stage_info' type-id='5f624a16' id='ab4d484d'/>
    <typedef-decl name='tonn_stats' type-id='9cc50e9c' id='a9d8934d'/>
    <typedef-decl name='tonn_status' type-id='180a48f4' id='95e0b378'/>
    <typedef-decl name='tonn_strategy' type-id='4be3d563' id='5f824c6f'/>
    <typedef-decl name='tonn_stream' type-id='515ca955' id='72458206'/>
    <typedef-decl name='tonn_tensor' type-id='45f76394' id='674cad2f'/>
    <typedef-decl name='tonn_use' type-id='aa321b64' id='84db4da1'/>
    <typedef-decl name='tonn_view' type-id='02d3bdc8' id='4a37ddc7'/>
    <typedef-decl name='tonn_vulkan_context' type-id='728edd2e' id='9cc60d25'/>
    <typedef-decl name='tonn_work' type-id='678eddf0' id='08d7b9bb'/>
    <typedef-decl name='uint16_t' type-id='253c2d2a' id='149c6638'/>
    <typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <typedef-decl name='uint8_t' type-id='c51d6389' id='b96825af'/>
    <array-type-def dimensions='1' type-id='b96825af' size-in-bits='128' id='fa9986a5'>
      <subrange length='16' type-id='f0981eeb' id='848d0938'/>
    </array-type-def>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <type-decl name='unnamed-enum-underlying-type-64' is-anonymous='yes' size-in-bits='64' alignment-in-bits='64' id='94b8df49'/>
    <type-decl name='unsigned char' size-in-bits='8' id='002ac4a6'/>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eed'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
    <type-decl name='unsigned short int' size-in-bits='16' id='f0981eec'/>
    <pointer-type-def type-id='4572a18f' size-in-bits='64' id='3cfca5d7'/>
    <pointer-type-def type-id='3cfca5d7' size-in-bits='64' id='feb94d47'/>
    <pointer-type-def type-id='9089c088' size-in-bits='64' id='2e154b9e'/>
    <pointer-type-def type-id='2e154b9e' size-in-bits='64' id='3f862c5c'/>
    <pointer-type-def type-id='e8000afb' size-in-bits='64' id='23bb09eb'/>
    <pointer-type-def type-id='585fcb02' size-in-bits='64' id='5c1a93e0'/>
    <pointer-type-def type-id='ab086272' size-in-bits='64' id='636058d0'/>
    <pointer-type-def type-id='99185402' size-in-bits='64' id='bb9a7b60'/>
    <pointer-type-def type-id='806c55ec' size-in-bits='64' id='3aa0e72e'/>
    <pointer-type-def type-id='c894953d' size-in-bits='64' id='d8e6b335'/>
    <qualified-type-def type-id='29a97c58' const='yes' id='ddefeeed'/>
    <pointer-type-def type-id='ddefeeed' size-in-bits='64' id='27b4e345'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <pointer-type-def type-id='64fc032e' size-in-bits='64' id='199172b0'/>
    <pointer-type-def type-id='328c7928' size-in-bits='64' id='fdce0c12'/>
    <qualified-type-def type-id='a0eb0f08' const='yes' id='c80c3491'/>
    <pointer-type-def type-id='c80c3491' size-in-bits='64' id='a6370261'/>
    <qualified-type-def type-id='9da381c4' const='yes' id='f07b7694'/>
    <pointer-type-def type-id='f07b7694' size-in-bits='64' id='505bed1a'/>
    <qualified-type-def type-id='10d04b06' const='yes' id='25545016'/>
    <pointer-type-def type-id='25545016' size-in-bits='64' id='ffba4e74'/>
    <qualified-type-def type-id='ecaef464' const='yes' id='c8a53114'/>
    <pointer-type-def type-id='c8a53114' size-in-bits='64' id='1a0c849a'/>
    <qualified-type-def type-id='d4e29ba6' const='yes' id='b175bc16'/>
    <pointer-type-def type-id='b175bc16' size-in-bits='64' id='98575274'/>
    <qualified-type-def type-id='1d41b2aa' const='yes' id='de40adba'/>
    <pointer-type-def type-id='de40adba' size-in-bits='64' id='6fd139b0'/>
    <qualified-type-def type-id='26158259' const='yes' id='75b43869'/>
    <pointer-type-def type-id='75b43869' size-in-bits='64' id='8db49179'/>
    <qualified-type-def type-id='45933fda' const='yes' id='05d5172a'/>
    <pointer-type-def type-id='05d5172a' size-in-bits='64' id='2e733500'/>
    <qualified-type-def type-id='7a8461c1' const='yes' id='2a8d66b1'/>
    <pointer-type-def type-id='2a8d66b1' size-in-bits='64' id='97988601'/>
    <qualified-type-def type-id='1cc2ec28' const='yes' id='e708d9f8'/>
    <pointer-type-def type-id='e708d9f8' size-in-bits='64' id='84eee596'/>
    <qualified-type-def type-id='dac41a56' const='yes' id='395dfe86'/>
    <pointer-type-def type-id='395dfe86' size-in-bits='64' id='faf7e8c4'/>
    <qualified-type-def type-id='a70a4056' const='yes' id='50f9b9c6'/>
    <pointer-type-def type-id='50f9b9c6' size-in-bits='64' id='651fae84'/>
    <qualified-type-def type-id='6d2e55ec' const='yes' id='63b25b3c'/>
    <pointer-type-def type-id='63b25b3c' size-in-bits='64' id='07c563a2'/>
    <qualified-type-def type-id='a5316a80' const='yes' id='2148ffb0'/>
    <pointer-type-def type-id='2148ffb0' size-in-bits='64' id='ffea5f6e'/>
    <qualified-type-def type-id='7ae762ba' const='yes' id='39534a6a'/>
    <pointer-type-def type-id='39534a6a' size-in-bits='64' id='7e1de2c0'/>
    <qualified-type-def type-id='65f8488e' const='yes' id='119458de'/>
    <pointer-type-def type-id='119458de' size-in-bits='64' id='a088081c'/>
    <qualified-type-def type-id='0a9e6b81' const='yes' id='c8281051'/>
    <pointer-type-def type-id='c8281051' size-in-bits='64' id='9211f1a1'/>
    <qualified-type-def type-id='c0ebc55f' const='yes' id='7326282f'/>
    <pointer-type-def type-id='7326282f' size-in-bits='64' id='4a10ffdf'/>
    <qualified-type-def type-id='a41a9ec1' const='yes' id='14780491'/>
    <pointer-type-def type-id='14780491' size-in-bits='64' id='f3ef7261'/>
    <qualified-type-def type-id='8f849dbb' const='yes' id='60014b0b'/>
    <pointer-type-def type-id='60014b0b' size-in-bits='64' id='430944f3'/>
    <qualified-type-def type-id='01bdae17' const='yes' id='c9473927'/>
    <pointer-type-def type-id='c9473927' size-in-bits='64' id='e81ecf77'/>
    <qualified-type-def type-id='520b0eef' const='yes' id='090b503f'/>
    <pointer-type-def type-id='090b503f' size-in-bits='64' id='51cf110f'/>
    <qualified-type-def type-id='1820df01' const='yes' id='e4642dd1'/>
    <pointer-type-def type-id='e4642dd1' size-in-bits='64' id='84b46221'/>
    <qualified-type-def type-id='113ab41d' const='yes' id='de97a3ed'/>
    <pointer-type-def type-id='de97a3ed' size-in-bits='64' id='2fb6d245'/>
    <qualified-type-def type-id='f00a5f59' const='yes' id='dd6f7969'/>
    <pointer-type-def type-id='dd6f7969' size-in-bits='64' id='d97be479'/>
    <qualified-type-def type-id='3a506e48' const='yes' id='68fd1398'/>
    <pointer-type-def type-id='68fd1398' size-in-bits='64' id='f8660136'/>
    <qualified-type-def type-id='a94b56c9' const='yes' id='ad94dbf9'/>
    <pointer-type-def type-id='ad94dbf9' size-in-bits='64' id='14560d29'/>
    <qualified-type-def type-id='fe35cf80' const='yes' id='575dd030'/>
    <pointer-type-def type-id='575dd030' size-in-bits='64' id='a2ae98ee'/>
    <qualified-type-def type-id='7bd1c9c7' const='yes' id='cab6e677'/>
    <pointer-type-def type-id='cab6e677' size-in-bits='64' id='7aeca467'/>
    <qualified-type-def type-id='a407e810' const='yes' id='7a0fb860'/>
    <pointer-type-def type-id='7a0fb860' size-in-bits='64' id='70bf1c7e'/>
    <qualified-type-def type-id='72458206' const='yes' id='b0655a56'/>
    <pointer-type-def type-id='b0655a56' size-in-bits='64' id='2b8d7134'/>
    <qualified-type-def type-id='674cad2f' const='yes' id='d11384ff'/>
    <pointer-type-def type-id='d11384ff' size-in-bits='64' id='f6ba1b4f'/>
    <qualified-type-def type-id='84db4da1' const='yes' id='bee1deb1'/>
    <pointer-type-def type-id='bee1deb1' size-in-bits='64' id='18916e01'/>
    <qualified-type-def type-id='4a37ddc7' const='yes' id='30a140b7'/>
    <pointer-type-def type-id='30a140b7' size-in-bits='64' id='2ad8b727'/>
    <qualified-type-def type-id='08d7b9bb' const='yes' id='968263ab'/>
    <pointer-type-def type-id='968263ab' size-in-bits='64' id='7042a413'/>
    <qualified-type-def type-id='9c313c2d' const='yes' id='c3b7ba7d'/>
    <pointer-type-def type-id='c3b7ba7d' size-in-bits='64' id='713a56f5'/>
    <pointer-type-def type-id='a0eb0f08' size-in-bits='64' id='7408d286'/>
    <pointer-type-def type-id='04ff145d' size-in-bits='64' id='e574ab51'/>
    <pointer-type-def type-id='95e97e5e' size-in-bits='64' id='7292109c'/>
    <pointer-type-def type-id='b59d7dce' size-in-bits='64' id='78c01427'/>
    <pointer-type-def type-id='10d04b06' size-in-bits='64' id='07313d07'/>
    <pointer-type-def type-id='22ae5991' size-in-bits='64' id='b9de1fde'/>
    <pointer-type-def type-id='b9de1fde' size-in-bits='64' id='8cac4d1c'/>
    <pointer-type-def type-id='61bc4ad2' size-in-bits='64' id='97d58735'/>
    <pointer-type-def type-id='ecaef464' size-in-bits='64' id='0a1a7ad5'/>
    <pointer-type-def type-id='301e4f7f' size-in-bits='64' id='17c6600c'/>
    <pointer-type-def type-id='d4e29ba6' size-in-bits='64' id='ce53e01f'/>
    <pointer-type-def type-id='1d41b2aa' size-in-bits='64' id='48590ce7'/>
    <pointer-type-def type-id='9772d312' size-in-bits='64' id='3adfd340'/>
    <pointer-type-def type-id='d9ff4d9b' size-in-bits='64' id='7e591e8a'/>
    <pointer-type-def type-id='45933fda' size-in-bits='64' id='8c2fbaa1'/>
    <pointer-type-def type-id='801d6cbc' size-in-bits='64' id='f2d86715'/>
    <pointer-type-def type-id='5fbf7340' size-in-bits='64' id='78cc147b'/>
    <pointer-type-def type-id='75bc813d' size-in-bits='64' id='9992b956'/>
    <pointer-type-def type-id='1a0bdf38' size-in-bits='64' id='29e4a2c9'/>
    <pointer-type-def type-id='7a8461c1' size-in-bits='64' id='69ddc37a'/>
    <pointer-type-def type-id='69ddc37a' size-in-bits='64' id='f81a76f0'/>
    <pointer-type-def type-id='1cc2ec28' size-in-bits='64' id='921f1bc3'/>
    <pointer-type-def type-id='74b773fa' size-in-bits='64' id='2b2fc66c'/>
    <pointer-type-def type-id='921f1bc3' size-in-bits='64' id='eff8efcb'/>
    <pointer-type-def type-id='0c46be55' size-in-bits='64' id='e2a5390e'/>
    <pointer-type-def type-id='f33b427d' size-in-bits='64' id='b134a18a'/>
    <pointer-type-def type-id='08bbc1e8' size-in-bits='64' id='b3632cf7'/>
    <pointer-type-def type-id='b3632cf7' size-in-bits='64' id='421f9fe7'/>
    <pointer-type-def type-id='aeb6fb23' size-in-bits='64' id='79467ff8'/>
    <pointer-type-def type-id='79467ff8' size-in-bits='64' id='bbfb3796'/>
    <pointer-type-def type-id='b6b9ad88' size-in-bits='64' id='fa0a808b'/>
    <pointer-type-def type-id='c926544f' size-in-bits='64' id='a4f75dce'/>
    <pointer-type-def type-id='a4f75dce' size-in-bits='64' id='9568cdec'/>
    <pointer-type-def type-id='95b33f02' size-in-bits='64' id='73e4170f'/>
    <pointer-type-def type-id='73e4170f' size-in-bits='64' id='95106f3f'/>
    <pointer-type-def type-id='b2f1f3c8' size-in-bits='64' id='7ae96275'/>
    <pointer-type-def type-id='dac41a56' size-in-bits='64' id='d7f7b8f3'/>
    <pointer-type-def type-id='a70a4056' size-in-bits='64' id='9a38862f'/>
    <pointer-type-def type-id='c2b4457e' size-in-bits='64' id='1549c233'/>
    <pointer-type-def type-id='6d2e55ec' size-in-bits='64' id='7dcb6a3d'/>
    <pointer-type-def type-id='38f7e3b8' size-in-bits='64' id='d26a984b'/>
    <pointer-type-def type-id='a5316a80' size-in-bits='64' id='84621447'/>
    <pointer-type-def type-id='d737561b' size-in-bits='64' id='eac3859a'/>
    <pointer-type-def type-id='eac3859a' size-in-bits='64' id='41cb7410'/>
    <pointer-type-def type-id='7ae762ba' size-in-bits='64' id='20cec8b5'/>
    <pointer-type-def type-id='0a4d0b15' size-in-bits='64' id='f9720896'/>
    <pointer-type-def type-id='f9720896' size-in-bits='64' id='6a83bff4'/>
    <pointer-type-def type-id='2ab9d27b' size-in-bits='64' id='62fb7476'/>
    <pointer-type-def type-id='d741b402' size-in-bits='64' id='7c3f4f67'/>
    <pointer-type-def type-id='7c3f4f67' size-in-bits='64' id='e4a9d637'/>
    <pointer-type-def type-id='65f8488e' size-in-bits='64' id='a8565b09'/>
    <pointer-type-def type-id='0326f29d' size-in-bits='64' id='f2effe3e'/>
    <pointer-type-def type-id='0a9e6b81' size-in-bits='64' id='ac77e60a'/>
    <pointer-type-def type-id='c4fd8891' size-in-bits='64' id='99a7130e'/>
    <pointer-type-def type-id='c0ebc55f' size-in-bits='64' id='62fe497e'/>
    <pointer-type-def type-id='a41a9ec1' size-in-bits='64' id='6344d28c'/>
    <pointer-type-def type-id='8f849dbb' size-in-bits='64' id='1f6e73dc'/>
    <pointer-type-def type-id='3f9daad0' size-in-bits='64' id='fbeeaef7'/>
    <pointer-type-def type-id='a33c778e' size-in-bits='64' id='69b9a4d1'/>
    <pointer-type-def type-id='01bdae17' size-in-bits='64' id='1b85df70'/>
    <pointer-type-def type-id='9444bf9d' size-in-bits='64' id='b6d515e4'/>
    <pointer-type-def type-id='cb136b07' size-in-bits='64' id='a7864bea'/>
    <pointer-type-def type-id='2be4db4c' size-in-bits='64' id='ce08ec61'/>
    <pointer-type-def type-id='520b0eef' size-in-bits='64' id='c4a4987a'/>
    <pointer-type-def type-id='9e4d4bb0' size-in-bits='64' id='40d62b81'/>
    <pointer-type-def type-id='7499811a' size-in-bits='64' id='8086ce5d'/>
    <pointer-type-def type-id='0c225a1f' size-in-bits='64' id='9f2a99d8'/>
    <pointer-type-def type-id='1820df01' size-in-bits='64' id='f50ebeb6'/>
    <pointer-type-def type-id='113ab41d' size-in-bits='64' id='a16b04e0'/>
    <pointer-type-def type-id='a16b04e0' size-in-bits='64' id='e57889fe'/>
    <pointer-type-def type-id='f00a5f59' size-in-bits='64' id='1559fcb8'/>
    <pointer-type-def type-id='3a506e48' size-in-bits='64' id='03091493'/>
    <pointer-type-def type-id='dc9ea542' size-in-bits='64' id='546c50c9'/>
    <pointer-type-def type-id='70009718' size-in-bits='64' id='0fa560e7'/>
    <pointer-type-def type-id='a94b56c9' size-in-bits='64' id='393883b0'/>
    <pointer-type-def type-id='6911e846' size-in-bits='64' id='4755715b'/>
    <pointer-type-def type-id='4755715b' size-in-bits='64' id='bc8194e3'/>
    <pointer-type-def type-id='d0bc9f43' size-in-bits='64' id='683545a0'/>
    <pointer-type-def type-id='c7d21d02' size-in-bits='64' id='71c14d1d'/>
    <pointer-type-def type-id='fe35cf80' size-in-bits='64' id='c01c2261'/>
    <pointer-type-def type-id='7bd1c9c7' size-in-bits='64' id='594ae018'/>
    <pointer-type-def type-id='a407e810' size-in-bits='64' id='d04b980d'/>
    <pointer-type-def type-id='ab4d484d' size-in-bits='64' id='84f8071c'/>
    <pointer-type-def type-id='a9d8934d' size-in-bits='64' id='2f45527a'/>
    <pointer-type-def type-id='95e0b378' size-in-bits='64' id='4a600f57'/>
    <pointer-type-def type-id='5f824c6f' size-in-bits='64' id='9388c052'/>
    <pointer-type-def type-id='72458206' size-in-bits='64' id='d43d2da5'/>
    <qualified-type-def type-id='d43d2da5' const='yes' id='789ff51a'/>
    <pointer-type-def type-id='789ff51a' size-in-bits='64' id='13cefa90'/>
    <pointer-type-def type-id='d43d2da5' size-in-bits='64' id='ab4eb81d'/>
    <pointer-type-def type-id='674cad2f' size-in-bits='64' id='800a4982'/>
    <pointer-type-def type-id='84db4da1' size-in-bits='64' id='4e6446a2'/>
    <pointer-type-def type-id='4a37ddc7' size-in-bits='64' id='6510c61e'/>
    <pointer-type-def type-id='9cc60d25' size-in-bits='64' id='7398aa44'/>
    <pointer-type-def type-id='08d7b9bb' size-in-bits='64' id='c310e376'/>
    <pointer-type-def type-id='d3a4c065' size-in-bits='64' id='753a21d1'/>
    <pointer-type-def type-id='46429a08' size-in-bits='64' id='a960f5aa'/>
    <pointer-type-def type-id='a38cda3f' size-in-bits='64' id='58cd3a13'/>
    <pointer-type-def type-id='553d807e' size-in-bits='64' id='5997bed0'/>
    <pointer-type-def type-id='6c06cf0d' size-in-bits='64' id='af886829'/>
    <pointer-type-def type-id='bd25b6e3' size-in-bits='64' id='edcf183f'/>
    <pointer-type-def type-id='e5656cb4' size-in-bits='64' id='f5a72026'/>
    <pointer-type-def type-id='63593962' size-in-bits='64' id='b0842fa4'/>
    <pointer-type-def type-id='4aaa10c2' size-in-bits='64' id='2aaf7194'/>
    <pointer-type-def type-id='a9554798' size-in-bits='64' id='5293f1d2'/>
    <pointer-type-def type-id='74dd6321' size-in-bits='64' id='ae40ad5d'/>
    <pointer-type-def type-id='345d1385' size-in-bits='64' id='42152e69'/>
    <pointer-type-def type-id='2587600b' size-in-bits='64' id='2207154f'/>
    <pointer-type-def type-id='9cc69230' size-in-bits='64' id='e12b64fa'/>
    <pointer-type-def type-id='3165adbd' size-in-bits='64' id='5d148959'/>
    <pointer-type-def type-id='d76531ca' size-in-bits='64' id='ae0e3394'/>
    <pointer-type-def type-id='e7bb43d9' size-in-bits='64' id='80389bed'/>
    <pointer-type-def type-id='ecd706dc' size-in-bits='64' id='dd5dc036'/>
    <pointer-type-def type-id='800c9768' size-in-bits='64' id='28bc122a'/>
    <pointer-type-def type-id='fa66a37f' size-in-bits='64' id='4321b27b'/>
    <pointer-type-def type-id='417fdc69' size-in-bits='64' id='4181998d'/>
    <pointer-type-def type-id='2cb13851' size-in-bits='64' id='da63830d'/>
    <pointer-type-def type-id='7d4e851e' size-in-bits='64' id='bd92b7c8'/>
    <pointer-type-def type-id='ca9f0e56' size-in-bits='64' id='46758588'/>
    <pointer-type-def type-id='ce7ab92c' size-in-bits='64' id='41ae17de'/>
    <pointer-type-def type-id='aa3ef0c0' size-in-bits='64' id='8bba7a02'/>
    <pointer-type-def type-id='d0c09f3b' size-in-bits='64' id='8cd79997'/>
    <pointer-type-def type-id='514714ef' size-in-bits='64' id='3b06ba1b'/>
    <pointer-type-def type-id='2c09d4a0' size-in-bits='64' id='0f31da2a'/>
    <pointer-type-def type-id='3fc105fe' size-in-bits='64' id='df2b64b0'/>
    <pointer-type-def type-id='fbcc3e0d' size-in-bits='64' id='de041e49'/>
    <pointer-type-def type-id='bc3d2cb3' size-in-bits='64' id='33355d3f'/>
    <pointer-type-def type-id='db257293' size-in-bits='64' id='0a5f5207'/>
    <pointer-type-def type-id='d984b46d' size-in-bits='64' id='4ec49df1'/>
    <pointer-type-def type-id='829d070a' size-in-bits='64' id='f4e7a01c'/>
    <pointer-type-def type-id='f9a2d121' size-in-bits='64' id='bf47038d'/>
    <pointer-type-def type-id='0da3bf3d' size-in-bits='64' id='b3f13121'/>
    <pointer-type-def type-id='6621d973' size-in-bits='64' id='5f9743af'/>
    <pointer-type-def type-id='8f92235e' size-in-bits='64' id='90421557'/>
    <pointer-type-def type-id='9c313c2d' size-in-bits='64' id='5d6479ae'/>
    <pointer-type-def type-id='010bd5a4' size-in-bits='64' id='588f105e'/>
    <pointer-type-def type-id='f4058332' size-in-bits='64' id='ff976044'/>
    <pointer-type-def type-id='5197ee10' size-in-bits='64' id='430e8302'/>
    <pointer-type-def type-id='0eaa6384' size-in-bits='64' id='b5f74dce'/>
    <pointer-type-def type-id='30bf8abd' size-in-bits='64' id='8759b149'/>
    <pointer-type-def type-id='c0b083e2' size-in-bits='64' id='8246114c'/>
    <pointer-type-def type-id='bb106194' size-in-bits='64' id='bc43271e'/>
    <pointer-type-def type-id='b874e829' size-in-bits='64' id='b280a055'/>
    <pointer-type-def type-id='90ef9be1' size-in-bits='64' id='7289b8d5'/>
    <pointer-type-def type-id='6ea9a2f9' size-in-bits='64' id='f1a62275'/>
    <pointer-type-def type-id='b99397db' size-in-bits='64' id='8c85eff7'/>
    <pointer-type-def type-id='3d4b6b23' size-in-bits='64' id='90cafddf'/>
    <pointer-type-def type-id='98d9c0b0' size-in-bits='64' id='1af5f43a'/>
    <pointer-type-def type-id='0ab39f77' size-in-bits='64' id='a19f386b'/>
    <pointer-type-def type-id='bd767a7b' size-in-bits='64' id='e9a97e47'/>
    <pointer-type-def type-id='4ffd93b7' size-in-bits='64' id='ef2bd9e3'/>
    <pointer-type-def type-id='c5c76c9c' size-in-bits='64' id='b7f9d8e6'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <pointer-type-def type-id='9ab17232' size-in-bits='64' id='987c5c3c'/>
    <pointer-type-def type-id='8a134165' size-in-bits='64' id='221f0659'/>
    <pointer-type-def type-id='ea84631f' size-in-bits='64' id='5d255a33'/>
    <qualified-type-def type-id='eaa32e2f' const='yes' id='83be723c'/>
    <pointer-type-def type-id='83be723c' size-in-bits='64' id='7acd98a2'/>
    <pointer-type-def type-id='eaa32e2f' size-in-bits='64' id='63e171df'/>
    <class-decl name='DLManagedTensor' is-struct='yes' visibility='default' is-declaration-only='yes' id='4572a18f'/>
    <class-decl name='DLManagedTensorVersioned' is-struct='yes' visibility='default' is-declaration-only='yes' id='9089c088'/>
    <class-decl name='VkDeviceCreateInfo' is-struct='yes' visibility='default' is-declaration-only='yes' id='29a97c58'/>
    <class-decl name='VkDevice_T' is-struct='yes' visibility='default' is-declaration-only='yes' id='e8000afb'/>
    <class-decl name='VkInstance_T' is-struct='yes' visibility='default' is-declaration-only='yes' id='585fcb02'/>
    <class-decl name='VkPhysicalDevice_T' is-struct='yes' visibility='default' is-declaration-only='yes' id='ab086272'/>
    <class-decl name='VkQueue_T' is-struct='yes' visibility='default' is-declaration-only='yes' id='99185402'/>
    <class-decl name='tonn_arena' is-struct='yes' visibility='default' is-declaration-only='yes' id='9a733db8'/>
    <class-decl name='tonn_context' is-struct='yes' visibility='default' is-declaration-only='yes' id='b7ad5c8c'/>
    <class-decl name='tonn_device' is-struct='yes' visibility='default' is-declaration-only='yes' id='b000b863'/>
    <class-decl name='tonn_driver' is-struct='yes' visibility='default' is-declaration-only='yes' id='361720cf'/>
    <class-decl name='tonn_driver_device' is-struct='yes' visibility='default' is-declaration-only='yes' id='1ee7737a'/>
    <class-decl name='tonn_driver_event' is-struct='yes' visibility='default' is-declaration-only='yes' id='cfa69698'/>
    <class-decl name='tonn_driver_gate' is-struct='yes' visibility='default' is-declaration-only='yes' id='c8ca9147'/>
    <class-decl name='tonn_driver_program' is-struct='yes' visibility='default' is-declaration-only='yes' id='2470250c'/>
    <class-decl name='tonn_driver_stream' is-struct='yes' visibility='default' is-declaration-only='yes' id='81a650b0'/>
    <class-decl name='tonn_event' is-struct='yes' visibility='default' is-declaration-only='yes' id='b796808f'/>
    <class-decl name='tonn_plan' is-struct='yes' visibility='default' is-declaration-only='yes' id='fe5b5e82'/>
    <class-decl name='tonn_program' is-struct='yes' visibility='default' is-declaration-only='yes' id='82845a5b'/>
    <class-decl name='tonn_stream' is-struct='yes' visibility='default' is-declaration-only='yes' id='515ca955'/>
    <type-decl name='variadic parameter type' id='2c1145c5'/>
    <type-decl name='void' id='48b5725f'/>
    <function-decl name='tonn_arena_create' mangled-name='tonn_arena_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_arena_create@@TONNAGE_0.2'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='1a0c849a'/>
      <parameter type-id='8cac4d1c'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_arena_destroy' mangled-name='tonn_arena_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_arena_destroy@@TONNAGE_0.2'>
      <parameter type-id='b9de1fde'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_stream_set_arena' mangled-name='tonn_stream_set_arena' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_stream_set_arena@@TONNAGE_0.2'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='b9de1fde'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_arena_pause' mangled-name='tonn_arena_pause' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_arena_pause@@TONNAGE_0.2'>
      <parameter type-id='b9de1fde'/>
      <parameter type-id='7499811a'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_arena_offer' mangled-name='tonn_arena_offer' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_arena_offer@@TONNAGE_0.2'>
      <parameter type-id='b9de1fde'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_arena_resume' mangled-name='tonn_arena_resume' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_arena_resume@@TONNAGE_0.2'>
      <parameter type-id='b9de1fde'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_arena_describe' mangled-name='tonn_arena_describe' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_arena_describe@@TONNAGE_0.2'>
      <parameter type-id='b9de1fde'/>
      <parameter type-id='97d58735'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_backend_entry' mangled-name='tonn_backend_entry' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_backend_entry@@TONNAGE_0.1'>
      <return type-id='6fd139b0'/>
    </function-decl>
    <function-decl name='tonn_backend_register' mangled-name='tonn_backend_register' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_backend_register@@TONNAGE_0.1'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='6fd139b0'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_budget_set' mangled-name='tonn_budget_set' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_budget_set@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_budget_remove' mangled-name='tonn_budget_remove' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_budget_remove@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='80f4b756'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_stream_set_budget' mangled-name='tonn_stream_set_budget' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_stream_set_budget@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='80f4b756'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_budget_describe' mangled-name='tonn_budget_describe' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_budget_describe@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='f2d86715'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_budget_count' mangled-name='tonn_budget_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_budget_count@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='tonn_budget_describe_at' mangled-name='tonn_budget_describe_at' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_budget_describe_at@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='f2d86715'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_budget_reserve' mangled-name='tonn_budget_reserve' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_budget_reserve@@TONNAGE_0.1'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='a2ae98ee'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_budget_charge' mangled-name='tonn_budget_charge' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_budget_charge@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_budget_refund' mangled-name='tonn_budget_refund' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_budget_refund@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_alloc' mangled-name='tonn_alloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_alloc@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='78cc147b'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_alloc_with' mangled-name='tonn_alloc_with' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_alloc_with@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='ffba4e74'/>
      <parameter type-id='78cc147b'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_free' mangled-name='tonn_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_free@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='5fbf7340'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_buffer_resize' mangled-name='tonn_buffer_resize' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_buffer_resize@@TONNAGE_0.2'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='5fbf7340'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_buffer_wrap' mangled-name='tonn_buffer_wrap' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_buffer_wrap@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='78cc147b'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_buffer_use' mangled-name='tonn_buffer_use' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_buffer_use@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='5fbf7340'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_buffer_native' mangled-name='tonn_buffer_native' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_buffer_native@@TONNAGE_0.2'>
      <parameter type-id='69ddc37a'/>
      <parameter type-id='5fbf7340'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='63e171df'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_buffer_describe' mangled-name='tonn_buffer_describe' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_buffer_describe@@TONNAGE_0.1'>
      <parameter type-id='69ddc37a'/>
      <parameter type-id='5fbf7340'/>
      <parameter type-id='9992b956'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_buffer_find' mangled-name='tonn_buffer_find' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_buffer_find@@TONNAGE_0.1'>
      <parameter type-id='69ddc37a'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='78cc147b'/>
      <parameter type-id='78c01427'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_open' mangled-name='tonn_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_open@@TONNAGE_0.1'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='f81a76f0'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_open_with' mangled-name='tonn_open_with' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_open_with@@TONNAGE_0.1'>
      <parameter type-id='51cf110f'/>
      <parameter type-id='f81a76f0'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_close' mangled-name='tonn_close' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_close@@TONNAGE_0.1'>
      <parameter type-id='69ddc37a'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_default_context' mangled-name='tonn_default_context' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_default_context@@TONNAGE_0.1'>
      <parameter type-id='f81a76f0'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_backend_count' mangled-name='tonn_backend_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_backend_count@@TONNAGE_0.1'>
      <parameter type-id='97988601'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='tonn_backend_describe' mangled-name='tonn_backend_describe' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_backend_describe@@TONNAGE_0.1'>
      <parameter type-id='97988601'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='7e591e8a'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_option_count' mangled-name='tonn_option_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_option_count@@TONNAGE_0.1'>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='tonn_context_option_count' mangled-name='tonn_context_option_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_context_option_count@@TONNAGE_0.2'>
      <parameter type-id='97988601'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='tonn_option_describe' mangled-name='tonn_option_describe' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_option_describe@@TONNAGE_0.1'>
      <parameter type-id='97988601'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='40d62b81'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_size_parse' mangled-name='tonn_size_parse' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_size_parse@@TONNAGE_0.1'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_device_count' mangled-name='tonn_device_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_device_count@@TONNAGE_0.1'>
      <parameter type-id='97988601'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='tonn_device_at' mangled-name='tonn_device_at' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_device_at@@TONNAGE_0.1'>
      <parameter type-id='69ddc37a'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='921f1bc3'/>
    </function-decl>
    <function-decl name='tonn_device_context' mangled-name='tonn_device_context' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_device_context@@TONNAGE_0.1'>
      <parameter type-id='84eee596'/>
      <return type-id='69ddc37a'/>
    </function-decl>
    <function-decl name='tonn_device_find' mangled-name='tonn_device_find' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_device_find@@TONNAGE_0.1'>
      <parameter type-id='69ddc37a'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eff8efcb'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_device_by_ordinal' mangled-name='tonn_device_by_ordinal' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_device_by_ordinal@@TONNAGE_0.2'>
      <parameter type-id='69ddc37a'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='eff8efcb'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_device_describe' mangled-name='tonn_device_describe' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_device_describe@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='e2a5390e'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_device_set_active' mangled-name='tonn_device_set_active' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_device_set_active@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_device_active' mangled-name='tonn_device_active' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_device_active@@TONNAGE_0.1'>
      <parameter type-id='69ddc37a'/>
      <return type-id='921f1bc3'/>
    </function-decl>
    <function-decl name='tonn_device_native' mangled-name='tonn_device_native' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_device_native@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='63e171df'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_dlpack_export' mangled-name='tonn_dlpack_export' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_dlpack_export@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='f6ba1b4f'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='3f862c5c'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_dlpack_export_legacy' mangled-name='tonn_dlpack_export_legacy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_dlpack_export_legacy@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='f6ba1b4f'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='feb94d47'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_dlpack_import' mangled-name='tonn_dlpack_import' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_dlpack_import@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='2e154b9e'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='800a4982'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_dlpack_import_legacy' mangled-name='tonn_dlpack_import_legacy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_dlpack_import_legacy@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='3cfca5d7'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='800a4982'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_event_record' mangled-name='tonn_event_record' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_event_record@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='e4a9d637'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_event_destroy' mangled-name='tonn_event_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_event_destroy@@TONNAGE_0.1'>
      <parameter type-id='7c3f4f67'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_event_query' mangled-name='tonn_event_query' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_event_query@@TONNAGE_0.1'>
      <parameter type-id='7c3f4f67'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_event_sync' mangled-name='tonn_event_sync' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_event_sync@@TONNAGE_0.1'>
      <parameter type-id='7c3f4f67'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_stream_wait_event' mangled-name='tonn_stream_wait_event' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_stream_wait_event@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='7c3f4f67'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_event_elapsed_ms' mangled-name='tonn_event_elapsed_ms' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_event_elapsed_ms@@TONNAGE_0.1'>
      <parameter type-id='7c3f4f67'/>
      <parameter type-id='7c3f4f67'/>
      <parameter type-id='7408d286'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_host_alloc' mangled-name='tonn_host_alloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_host_alloc@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='63e171df'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_host_free' mangled-name='tonn_host_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_host_free@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_host_free_async' mangled-name='tonn_host_free_async' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_host_free_async@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_device_lend_context' mangled-name='tonn_device_lend_context' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_device_lend_context@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_stream_lend' mangled-name='tonn_stream_lend' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_stream_lend@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='ab4eb81d'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_stream_from_native' mangled-name='tonn_stream_from_native' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_stream_from_native@@TONNAGE_0.2'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='ab4eb81d'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_context_set_log' mangled-name='tonn_context_set_log' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_context_set_log@@TONNAGE_0.1'>
      <parameter type-id='69ddc37a'/>
      <parameter type-id='9444bf9d'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_peer_describe' mangled-name='tonn_peer_describe' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_peer_describe@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='9f2a99d8'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_peer_enable' mangled-name='tonn_peer_enable' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_peer_enable@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='921f1bc3'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_peer_disable' mangled-name='tonn_peer_disable' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_peer_disable@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='921f1bc3'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_alloc_placed' mangled-name='tonn_alloc_placed' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_alloc_placed@@TONNAGE_0.1'>
      <parameter type-id='69ddc37a'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='84b46221'/>
      <parameter type-id='ffba4e74'/>
      <parameter type-id='ab4eb81d'/>
      <parameter type-id='78cc147b'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_range_split' mangled-name='tonn_range_split' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_range_split@@TONNAGE_0.1'>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='7aeca467'/>
      <parameter type-id='683545a0'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_plan_create' mangled-name='tonn_plan_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_plan_create@@TONNAGE_0.1'>
      <parameter type-id='e57889fe'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_plan_destroy' mangled-name='tonn_plan_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_plan_destroy@@TONNAGE_0.1'>
      <parameter type-id='a16b04e0'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_plan_add_stage' mangled-name='tonn_plan_add_stage' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_plan_add_stage@@TONNAGE_0.1'>
      <parameter type-id='a16b04e0'/>
      <parameter type-id='70bf1c7e'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_plan_add_layer' mangled-name='tonn_plan_add_layer' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_plan_add_layer@@TONNAGE_0.1'>
      <parameter type-id='a16b04e0'/>
      <parameter type-id='430944f3'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_plan_compute' mangled-name='tonn_plan_compute' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_plan_compute@@TONNAGE_0.1'>
      <parameter type-id='a16b04e0'/>
      <parameter type-id='f8660136'/>
      <parameter type-id='546c50c9'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_plan_describe_layer' mangled-name='tonn_plan_describe_layer' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_plan_describe_layer@@TONNAGE_0.1'>
      <parameter type-id='2fb6d245'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='fbeeaef7'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_plan_describe_stage' mangled-name='tonn_plan_describe_stage' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_plan_describe_stage@@TONNAGE_0.1'>
      <parameter type-id='2fb6d245'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='84f8071c'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_plan_apply' mangled-name='tonn_plan_apply' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_plan_apply@@TONNAGE_0.1'>
      <parameter type-id='2fb6d245'/>
      <parameter type-id='d97be479'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_malloc' mangled-name='tonn_malloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_malloc@@TONNAGE_0.2'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='63e171df'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_malloc_ready' mangled-name='tonn_malloc_ready' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_malloc_ready@@TONNAGE_0.2'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='63e171df'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_free_pointer' mangled-name='tonn_free_pointer' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_free_pointer@@TONNAGE_0.2'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_record_stream' mangled-name='tonn_record_stream' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_record_stream@@TONNAGE_0.2'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_device_stats' mangled-name='tonn_device_stats' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_device_stats@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='2f45527a'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_device_reset_peaks' mangled-name='tonn_device_reset_peaks' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_device_reset_peaks@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_device_reserve' mangled-name='tonn_device_reserve' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_device_reserve@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_device_trim' mangled-name='tonn_device_trim' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_device_trim@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_program_create' mangled-name='tonn_program_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_program_create@@TONNAGE_0.2'>
      <parameter type-id='69ddc37a'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='bc8194e3'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_program_destroy' mangled-name='tonn_program_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_program_destroy@@TONNAGE_0.2'>
      <parameter type-id='4755715b'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_program_compile' mangled-name='tonn_program_compile' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_program_compile@@TONNAGE_0.2'>
      <parameter type-id='4755715b'/>
      <parameter type-id='921f1bc3'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_arg_buffer' mangled-name='tonn_arg_buffer' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_arg_buffer@@TONNAGE_0.2'>
      <parameter type-id='5fbf7340'/>
      <return type-id='d4e29ba6'/>
    </function-decl>
    <function-decl name='tonn_arg_range' mangled-name='tonn_arg_range' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_arg_range@@TONNAGE_0.2'>
      <parameter type-id='5fbf7340'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='d4e29ba6'/>
    </function-decl>
    <function-decl name='tonn_arg_value' mangled-name='tonn_arg_value' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_arg_value@@TONNAGE_0.2'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='d4e29ba6'/>
    </function-decl>
    <function-decl name='tonn_run' mangled-name='tonn_run' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_run@@TONNAGE_0.2'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='4755715b'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='a088081c'/>
      <parameter type-id='98575274'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_reclaim_add' mangled-name='tonn_reclaim_add' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_reclaim_add@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='c7d21d02'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_reclaim_remove' mangled-name='tonn_reclaim_remove' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_reclaim_remove@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='c7d21d02'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_buffer_send' mangled-name='tonn_buffer_send' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_buffer_send@@TONNAGE_0.2'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='5fbf7340'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='8f92235e'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_buffer_receive' mangled-name='tonn_buffer_receive' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_buffer_receive@@TONNAGE_0.2'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='78cc147b'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_holders_visit' mangled-name='tonn_holders_visit' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_holders_visit@@TONNAGE_0.1'>
      <parameter type-id='51cf110f'/>
      <parameter type-id='0326f29d'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_last_error' mangled-name='tonn_last_error' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_last_error@@TONNAGE_0.1'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='tonn_status_name' mangled-name='tonn_status_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_status_name@@TONNAGE_0.1'>
      <parameter type-id='95e0b378'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='tonn_version' mangled-name='tonn_version' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_version@@TONNAGE_0.1'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='tonn_device_stream' mangled-name='tonn_device_stream' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_device_stream@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='ab4eb81d'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_stream_create' mangled-name='tonn_stream_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_stream_create@@TONNAGE_0.1'>
      <parameter type-id='921f1bc3'/>
      <parameter type-id='ab4eb81d'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_stream_destroy' mangled-name='tonn_stream_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_stream_destroy@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_stream_device' mangled-name='tonn_stream_device' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_stream_device@@TONNAGE_0.1'>
      <parameter type-id='2b8d7134'/>
      <return type-id='921f1bc3'/>
    </function-decl>
    <function-decl name='tonn_stream_sync' mangled-name='tonn_stream_sync' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_stream_sync@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_stream_wait' mangled-name='tonn_stream_wait' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_stream_wait@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='d43d2da5'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_stream_call' mangled-name='tonn_stream_call' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_stream_call@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='c4fd8891'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_stream_native' mangled-name='tonn_stream_native' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_stream_native@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='63e171df'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_submit' mangled-name='tonn_submit' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_submit@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='7042a413'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_tensor_bytes' mangled-name='tonn_tensor_bytes' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_tensor_bytes@@TONNAGE_0.1'>
      <parameter type-id='2ab9d27b'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='78c01427'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_tensor_alloc' mangled-name='tonn_tensor_alloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_tensor_alloc@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='2ab9d27b'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='ffba4e74'/>
      <parameter type-id='800a4982'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_tensor_view' mangled-name='tonn_tensor_view' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_tensor_view@@TONNAGE_0.1'>
      <parameter type-id='69ddc37a'/>
      <parameter type-id='5fbf7340'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='2ab9d27b'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='800a4982'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_tensor_write' mangled-name='tonn_tensor_write' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_tensor_write@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='f6ba1b4f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_tensor_read' mangled-name='tonn_tensor_read' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_tensor_read@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='f6ba1b4f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_write' mangled-name='tonn_write' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_write@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='5fbf7340'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_read' mangled-name='tonn_read' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_read@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='5fbf7340'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_write_async' mangled-name='tonn_write_async' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_write_async@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='5fbf7340'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_read_async' mangled-name='tonn_read_async' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_read_async@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='5fbf7340'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_copy' mangled-name='tonn_copy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_copy@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='5fbf7340'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='5fbf7340'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_copy_2d' mangled-name='tonn_copy_2d' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_copy_2d@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='5fbf7340'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='5fbf7340'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <function-decl name='tonn_fill' mangled-name='tonn_fill' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tonn_fill@@TONNAGE_0.1'>
      <parameter type-id='d43d2da5'/>
      <parameter type-id='5fbf7340'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e0b378'/>
    </function-decl>
    <var-decl name='tonn_type_tonn_arena_options' type-id='0a1a7ad5' mangled-name='tonn_type_tonn_arena_options' visibility='default' elf-symbol-id='tonn_type_tonn_arena_options@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_pause_mode' type-id='8086ce5d' mangled-name='tonn_type_tonn_pause_mode' visibility='default' elf-symbol-id='tonn_type_tonn_pause_mode@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_arena_state' type-id='17c6600c' mangled-name='tonn_type_tonn_arena_state' visibility='default' elf-symbol-id='tonn_type_tonn_arena_state@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_arena_info' type-id='97d58735' mangled-name='tonn_type_tonn_arena_info' visibility='default' elf-symbol-id='tonn_type_tonn_arena_info@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_backend_option' type-id='8c2fbaa1' mangled-name='tonn_type_tonn_backend_option' visibility='default' elf-symbol-id='tonn_type_tonn_backend_option@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_driver_device_info' type-id='fa0a808b' mangled-name='tonn_type_tonn_driver_device_info' visibility='default' elf-symbol-id='tonn_type_tonn_driver_device_info@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_driver_memory_request' type-id='7dcb6a3d' mangled-name='tonn_type_tonn_driver_memory_request' visibility='default' elf-symbol-id='tonn_type_tonn_driver_memory_request@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_driver_memory' type-id='1549c233' mangled-name='tonn_type_tonn_driver_memory' visibility='default' elf-symbol-id='tonn_type_tonn_driver_memory@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_driver_location' type-id='9a38862f' mangled-name='tonn_type_tonn_driver_location' visibility='default' elf-symbol-id='tonn_type_tonn_driver_location@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_driver_launch' type-id='d7f7b8f3' mangled-name='tonn_type_tonn_driver_launch' visibility='default' elf-symbol-id='tonn_type_tonn_driver_launch@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_driver_overrun' type-id='d26a984b' mangled-name='tonn_type_tonn_driver_overrun' visibility='default' elf-symbol-id='tonn_type_tonn_driver_overrun@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_driver_parameter' type-id='84621447' mangled-name='tonn_type_tonn_driver_parameter' visibility='default' elf-symbol-id='tonn_type_tonn_driver_parameter@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_driver_kernel' type-id='7ae96275' mangled-name='tonn_type_tonn_driver_kernel' visibility='default' elf-symbol-id='tonn_type_tonn_driver_kernel@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_driver_run' type-id='20cec8b5' mangled-name='tonn_type_tonn_driver_run' visibility='default' elf-symbol-id='tonn_type_tonn_driver_run@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_backend' type-id='48590ce7' mangled-name='tonn_type_tonn_backend' visibility='default' elf-symbol-id='tonn_type_tonn_backend@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_budget_info' type-id='f2d86715' mangled-name='tonn_type_tonn_budget_info' visibility='default' elf-symbol-id='tonn_type_tonn_budget_info@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_reservation' type-id='c01c2261' mangled-name='tonn_type_tonn_reservation' visibility='default' elf-symbol-id='tonn_type_tonn_reservation@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_memory_kind' type-id='ce08ec61' mangled-name='tonn_type_tonn_memory_kind' visibility='default' elf-symbol-id='tonn_type_tonn_memory_kind@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_alloc_options' type-id='07313d07' mangled-name='tonn_type_tonn_alloc_options' visibility='default' elf-symbol-id='tonn_type_tonn_alloc_options@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_buffer_info' type-id='9992b956' mangled-name='tonn_type_tonn_buffer_info' visibility='default' elf-symbol-id='tonn_type_tonn_buffer_info@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_open_options' type-id='c4a4987a' mangled-name='tonn_type_tonn_open_options' visibility='default' elf-symbol-id='tonn_type_tonn_open_options@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_backend_info' type-id='7e591e8a' mangled-name='tonn_type_tonn_backend_info' visibility='default' elf-symbol-id='tonn_type_tonn_backend_info@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_option_info' type-id='40d62b81' mangled-name='tonn_type_tonn_option_info' visibility='default' elf-symbol-id='tonn_type_tonn_option_info@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_device_type' type-id='b134a18a' mangled-name='tonn_type_tonn_device_type' visibility='default' elf-symbol-id='tonn_type_tonn_device_type@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_device_info' type-id='e2a5390e' mangled-name='tonn_type_tonn_device_info' visibility='default' elf-symbol-id='tonn_type_tonn_device_info@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_log_kind' type-id='a7864bea' mangled-name='tonn_type_tonn_log_kind' visibility='default' elf-symbol-id='tonn_type_tonn_log_kind@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_log_entry' type-id='1b85df70' mangled-name='tonn_type_tonn_log_entry' visibility='default' elf-symbol-id='tonn_type_tonn_log_entry@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_link' type-id='69b9a4d1' mangled-name='tonn_type_tonn_link' visibility='default' elf-symbol-id='tonn_type_tonn_link@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_peer_info' type-id='9f2a99d8' mangled-name='tonn_type_tonn_peer_info' visibility='default' elf-symbol-id='tonn_type_tonn_peer_info@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_policy' type-id='0fa560e7' mangled-name='tonn_type_tonn_policy' visibility='default' elf-symbol-id='tonn_type_tonn_policy@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_placement' type-id='f50ebeb6' mangled-name='tonn_type_tonn_placement' visibility='default' elf-symbol-id='tonn_type_tonn_placement@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_range' type-id='683545a0' mangled-name='tonn_type_tonn_range' visibility='default' elf-symbol-id='tonn_type_tonn_range@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_split_options' type-id='594ae018' mangled-name='tonn_type_tonn_split_options' visibility='default' elf-symbol-id='tonn_type_tonn_split_options@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_stage' type-id='d04b980d' mangled-name='tonn_type_tonn_stage' visibility='default' elf-symbol-id='tonn_type_tonn_stage@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_layer' type-id='1f6e73dc' mangled-name='tonn_type_tonn_layer' visibility='default' elf-symbol-id='tonn_type_tonn_layer@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_strategy' type-id='9388c052' mangled-name='tonn_type_tonn_strategy' visibility='default' elf-symbol-id='tonn_type_tonn_strategy@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_plan_options' type-id='03091493' mangled-name='tonn_type_tonn_plan_options' visibility='default' elf-symbol-id='tonn_type_tonn_plan_options@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_plan_refusal' type-id='546c50c9' mangled-name='tonn_type_tonn_plan_refusal' visibility='default' elf-symbol-id='tonn_type_tonn_plan_refusal@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_layer_info' type-id='fbeeaef7' mangled-name='tonn_type_tonn_layer_info' visibility='default' elf-symbol-id='tonn_type_tonn_layer_info@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_stage_info' type-id='84f8071c' mangled-name='tonn_type_tonn_stage_info' visibility='default' elf-symbol-id='tonn_type_tonn_stage_info@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_plan_buffers' type-id='1559fcb8' mangled-name='tonn_type_tonn_plan_buffers' visibility='default' elf-symbol-id='tonn_type_tonn_plan_buffers@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_stats' type-id='2f45527a' mangled-name='tonn_type_tonn_stats' visibility='default' elf-symbol-id='tonn_type_tonn_stats@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_grid' type-id='a8565b09' mangled-name='tonn_type_tonn_grid' visibility='default' elf-symbol-id='tonn_type_tonn_grid@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_arg' type-id='ce53e01f' mangled-name='tonn_type_tonn_arg' visibility='default' elf-symbol-id='tonn_type_tonn_arg@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_pressure' type-id='393883b0' mangled-name='tonn_type_tonn_pressure' visibility='default' elf-symbol-id='tonn_type_tonn_pressure@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_holder_info' type-id='ac77e60a' mangled-name='tonn_type_tonn_holder_info' visibility='default' elf-symbol-id='tonn_type_tonn_holder_info@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_status' type-id='4a600f57' mangled-name='tonn_type_tonn_status' visibility='default' elf-symbol-id='tonn_type_tonn_status@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_use' type-id='4e6446a2' mangled-name='tonn_type_tonn_use' visibility='default' elf-symbol-id='tonn_type_tonn_use@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_view' type-id='6510c61e' mangled-name='tonn_type_tonn_view' visibility='default' elf-symbol-id='tonn_type_tonn_view@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_launch' type-id='6344d28c' mangled-name='tonn_type_tonn_launch' visibility='default' elf-symbol-id='tonn_type_tonn_launch@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_kernel' type-id='62fe497e' mangled-name='tonn_type_tonn_kernel' visibility='default' elf-symbol-id='tonn_type_tonn_kernel@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_work' type-id='c310e376' mangled-name='tonn_type_tonn_work' visibility='default' elf-symbol-id='tonn_type_tonn_work@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_element_type' type-id='62fb7476' mangled-name='tonn_type_tonn_element_type' visibility='default' elf-symbol-id='tonn_type_tonn_element_type@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_tensor' type-id='800a4982' mangled-name='tonn_type_tonn_tensor' visibility='default' elf-symbol-id='tonn_type_tonn_tensor@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_buffer' type-id='78cc147b' mangled-name='tonn_type_tonn_buffer' visibility='default' elf-symbol-id='tonn_type_tonn_buffer@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_vulkan_context' type-id='7398aa44' mangled-name='tonn_type_tonn_vulkan_context' visibility='default' elf-symbol-id='tonn_type_tonn_vulkan_context@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_backend_host' type-id='3adfd340' mangled-name='tonn_type_tonn_backend_host' visibility='default' elf-symbol-id='tonn_type_tonn_backend_host@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_log_function' type-id='b6d515e4' mangled-name='tonn_type_tonn_log_function' visibility='default' elf-symbol-id='tonn_type_tonn_log_function@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_choose_function' type-id='29e4a2c9' mangled-name='tonn_type_tonn_choose_function' visibility='default' elf-symbol-id='tonn_type_tonn_choose_function@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_reclaim_function' type-id='71c14d1d' mangled-name='tonn_type_tonn_reclaim_function' visibility='default' elf-symbol-id='tonn_type_tonn_reclaim_function@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_holder_function' type-id='f2effe3e' mangled-name='tonn_type_tonn_holder_function' visibility='default' elf-symbol-id='tonn_type_tonn_holder_function@@TONNAGE_0.1'/>
    <var-decl name='tonn_type_tonn_host_function' type-id='99a7130e' mangled-name='tonn_type_tonn_host_function' visibility='default' elf-symbol-id='tonn_type_tonn_host_function@@TONNAGE_0.1'/>
    <var-decl name='tonn_constants' type-id='71b97ec5' mangled-name='tonn_constants' visibility='default' elf-symbol-id='tonn_constants@@TONNAGE_0.1'/>
    <function-type size-in-bits='64' id='806c55ec'>
      <parameter type-id='79467ff8'/>
      <parameter type-id='c4fd8891'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='2ad8b727'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='d26a984b'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='64fc032e'>
      <parameter type-id='8db49179'/>
      <parameter type-id='80f4b756'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='328c7928'>
      <parameter type-id='8db49179'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='90421557'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='d3a4c065'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='46429a08'>
      <parameter type-id='8db49179'/>
      <parameter type-id='80f4b756'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='a38cda3f'>
      <parameter type-id='8db49179'/>
      <parameter type-id='421f9fe7'/>
      <parameter type-id='78c01427'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='6621d973'>
      <parameter type-id='95e0b378'/>
      <parameter type-id='80f4b756'/>
      <parameter is-variadic='yes'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='553d807e'>
      <parameter type-id='b3632cf7'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='bbfb3796'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='6c06cf0d'>
      <parameter type-id='b3632cf7'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='fa0a808b'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='e5656cb4'>
      <parameter type-id='b3632cf7'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='bd25b6e3'>
      <parameter type-id='b3632cf7'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='69b9a4d1'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='63593962'>
      <parameter type-id='b3632cf7'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='bbfb3796'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='4aaa10c2'>
      <parameter type-id='79467ff8'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='ecd706dc'>
      <parameter type-id='79467ff8'/>
      <parameter type-id='c2b4457e'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='800c9768'>
      <parameter type-id='79467ff8'/>
      <parameter type-id='c2b4457e'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='713a56f5'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='a9554798'>
      <parameter type-id='79467ff8'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='41cb7410'/>
      <parameter type-id='78c01427'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='74dd6321'>
      <parameter type-id='79467ff8'/>
      <parameter type-id='651fae84'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='63e171df'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='345d1385'>
      <parameter type-id='79467ff8'/>
      <parameter type-id='07c563a2'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='2587600b'>
      <parameter type-id='79467ff8'/>
      <parameter type-id='07c563a2'/>
      <parameter type-id='1549c233'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='9cc69230'>
      <parameter type-id='79467ff8'/>
      <parameter type-id='07c563a2'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='3165adbd'>
      <parameter type-id='79467ff8'/>
      <parameter type-id='79467ff8'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='d76531ca'>
      <parameter type-id='79467ff8'/>
      <parameter type-id='9a38862f'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='e7bb43d9'>
      <parameter type-id='79467ff8'/>
      <parameter type-id='6a83bff4'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='fa66a37f'>
      <parameter type-id='79467ff8'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='c894953d'/>
      <parameter type-id='7292109c'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='2cb13851'>
      <parameter type-id='79467ff8'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='417fdc69'>
      <parameter type-id='79467ff8'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='6a83bff4'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='7d4e851e'>
      <parameter type-id='a4f75dce'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='ca9f0e56'>
      <parameter type-id='a4f75dce'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='ce7ab92c'>
      <parameter type-id='a4f75dce'/>
      <parameter type-id='a4f75dce'/>
      <parameter type-id='7408d286'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='aa3ef0c0'>
      <parameter type-id='f9720896'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='d0c09f3b'>
      <parameter type-id='f9720896'/>
      <parameter type-id='c894953d'/>
      <parameter type-id='9568cdec'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='514714ef'>
      <parameter type-id='f9720896'/>
      <parameter type-id='faf7e8c4'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='2c09d4a0'>
      <parameter type-id='f9720896'/>
      <parameter type-id='651fae84'/>
      <parameter type-id='651fae84'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='3fc105fe'>
      <parameter type-id='f9720896'/>
      <parameter type-id='651fae84'/>
      <parameter type-id='651fae84'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='fbcc3e0d'>
      <parameter type-id='f9720896'/>
      <parameter type-id='651fae84'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='c894953d'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='bc3d2cb3'>
      <parameter type-id='f9720896'/>
      <parameter type-id='651fae84'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='db257293'>
      <parameter type-id='f9720896'/>
      <parameter type-id='7e1de2c0'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='d984b46d'>
      <parameter type-id='f9720896'/>
      <parameter type-id='a4f75dce'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='829d070a'>
      <parameter type-id='f9720896'/>
      <parameter type-id='95106f3f'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='0da3bf3d'>
      <parameter type-id='f9720896'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='f9a2d121'>
      <parameter type-id='f9720896'/>
      <parameter type-id='c4fd8891'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='95e0b378'/>
    </function-type>
    <function-type size-in-bits='64' id='04ff145d'>
      <parameter type-id='f3ef7261'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='74b773fa'>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='921f1bc3'/>
    </function-type>
    <function-type size-in-bits='64' id='010bd5a4'>
      <parameter type-id='9211f1a1'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='f4058332'>
      <parameter type-id='e81ecf77'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='5197ee10'>
      <parameter type-id='14560d29'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='0eaa6384'>
      <parameter type-id='b3632cf7'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='30bf8abd'>
      <parameter type-id='79467ff8'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='90ef9be1'>
      <parameter type-id='79467ff8'/>
      <parameter type-id='c2b4457e'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='c0b083e2'>
      <parameter type-id='79467ff8'/>
      <parameter type-id='651fae84'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='c894953d'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='bb106194'>
      <parameter type-id='79467ff8'/>
      <parameter type-id='07c563a2'/>
      <parameter type-id='c2b4457e'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='b874e829'>
      <parameter type-id='79467ff8'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='713a56f5'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='6ea9a2f9'>
      <parameter type-id='79467ff8'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='b99397db'>
      <parameter type-id='79467ff8'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='3d4b6b23'>
      <parameter type-id='a4f75dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='98d9c0b0'>
      <parameter type-id='73e4170f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='0ab39f77'>
      <parameter type-id='eac3859a'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='bd767a7b'>
      <parameter type-id='eac3859a'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='7ae96275'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='4ffd93b7'>
      <parameter type-id='f9720896'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='c5c76c9c'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='9ab17232'>
      <parameter type-id='b3632cf7'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-type>
    <function-type size-in-bits='64' id='8a134165'>
      <parameter type-id='79467ff8'/>
      <return type-id='eaa32e2f'/>
    </function-type>
    <function-type size-in-bits='64' id='ea84631f'>
      <parameter type-id='f9720896'/>
      <return type-id='eaa32e2f'/>
    </function-type>
  </abi-instr>
</abi-corpus>
