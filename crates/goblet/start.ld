/* Puts together the functions that every start runs. A page fault maps the 64 KB around it, so each one that lies alone
   costs a fault and that much resident memory. The patterns match mangled names, and one that is stale costs only speed. */
SECTIONS {
  .text.start : {
    *(.text.main .text.*6goblet11main_status* .text.*goblet_truffle5start* .text.*goblet_jit5start*)
    *(.text.*goblet_launcher5start* .text.*goblet_launcher3map* .text.*goblet_launcher8settings*)
    *(.text.*goblet_image_format6layout* .text.*goblet_launcher9variables* .text.*goblet_jdk3sys2fd*)
    *(.text.*goblet_classpath7archive7Archive* .text.*goblet_classpath7archive9Directory* .text.*JImage8embedded*)
    *(.text.*goblet_heap12generational8allocate* .text.*goblet_heap5range*)
    *(.text.*goblet_heap12generational5space* .text.*goblet_heap12generational7regions* .text.*Policy3new* .text.*Policy13*)
    *(.text.*goblet_heap12generational4Heap* .text.*generational..Heap*Collector*)
    *(.text.*goblet_meta5arena* .text.*goblet_meta4room* .text.*goblet_meta5space* .text.*goblet_meta6symbol*)
    *(.text.*goblet_meta5table* .text.*goblet_vm7isolate* .text.*goblet_vm6object* .text.*goblet_vm4code*)
    *(.text.*goblet_vm6kernel8allocate* .text.*goblet_vm6kernel4call* .text.*goblet_vm6kernel7strings*)
    *(.text.*goblet_vm6kernel4link4load* .text.*goblet_vm6kernel4link7resolve* .text.*goblet_vm6kernel9metaspace*)
    *(.text.*goblet_vm4sync* .text.*goblet_vm7monitor* .text.*goblet_vm7runtime* .text.*goblet_vm5start* .text.*goblet_vm6thread*)
    *(.text.*goblet_tools5start* .text.*goblet_tools6attach5start* .text.*goblet_tools17remote_management5start*)
    *(.text.*goblet_jdk6launch* .text.*goblet_jdk6resume* .text.*goblet_jdk7options*)
    *(.text.*goblet_jdk3sys9installed* .text.*goblet_jdk3sys7process* .text.*second_vm11is_named_by*)
    *(.text.*goblet_jdk4misc10properties* .text.*goblet_jdk3sys6locale* .text.*goblet_jdk3sys8platform* .text.*goblet_jdk3sys5users*)
    *(.text.*goblet_jdk7process6attach* .text.*goblet_jdk7process6signal* .text.*goblet_jdk7reflect12new_array_of*)
    *(.text.*goblet_jdk2os6errors7io_call* .text.*goblet_jdk2os2io6stream* .text.*io..stream..Stream* .text.*12system_props*)
    *(.text.*3std4sync4once* .text.*3std4sync9once_lock* .text.*5alloc7raw_vec* .text.*4core3str* .text.*CharSearcher*)
    *(.text.*3std3env* .text.*3std2rt* .text.*4core3fmt5write* .text.*rust_alloc* .text.*5alloc3str17join_generic_copy*)
    *(.text.*goblet_vm2gc8allocate* .text.*goblet_vm6kernel8overflow* .text.*goblet_vm6kernel4link8dispatch6select*)
    *(.text.*launch..boot..Library* .text.*goblet_jit7tiering*polled* .text.*goblet_jit5tiers5start* .text.*Class11initializer*)
    *(.text.*goblet_tools6agents5start* .text.*goblet_tools8recorder5start* .text.*watches_from_start* .text.*Options5among*)
    *(.text.*goblet_jdk4lang6object* .text.*file_output_stream* .text.*12surroundings* .text.*goblet_jdk4lang6system4exit*)
    *(.text.*IDENTIFIERS* .text.*goblet_launcher..variables* .text.*3std3sys2fs* .text.*3std3sys3env* .text.*3std3sys4args*)
    *(.text.*3std3sys4exit* .text.*3std3sys3pal4unix4time* .text.*3std4time* .text.*3std3sys4sync4once* .text.*3std4path*)
    *(.text.*3std2fs* .text.*default_read_to_end* .text.*3std7process4exit* .text.*9panicking8set_hook* .text.*drop_handler*)
    *(.text.*5alloc3fmt* .text.*5alloc6string* .text.*9Formatter3pad*)
    /* What generic code is made for is only in the name of its file. */
    *goblet_jdk*(.text.*FnOnce9call_once* .text.*NativeFn*call_native* .text.*SpecFromIter*)
  }
  /* What `goblet run` adds, and the first class that any program loads. */
  .text.load : {
    *(.text.*6goblet8dispatch* .text.*6goblet3run* .text.*goblet_launcher9java_line* .text.*goblet_launcher12java_command*)
    *(.text.*goblet_launcher7argfile* .text.*goblet_builder5cache* .text.*cached_jdk_image* .text.*6blake36Hasher*)
    *(.text.*goblet_classpath3jdk* .text.*goblet_classpath6jimage* .text.*goblet_classpath7mapping* .text.*cache_folder*)
    *(.text.*goblet_classfile5parse* .text.*goblet_classfile6reader* .text.*goblet_classfile8constant*)
    *(.text.*goblet_vm6kernel4link6define* .text.*goblet_vm6kernel4link9constants* .text.*goblet_vm6kernel4link11constraints*)
    *(.text.*goblet_vm6kernel4link6access* .text.*goblet_vm6kernel4link7members* .text.*goblet_vm6kernel4link6lookup*)
    *(.text.*goblet_vm6kernel4link6mirror* .text.*goblet_vm6kernel4link10initialize* .text.*goblet_vm6kernel4link6layout*)
    *(.text.*goblet_vm6kernel4link8failures* .text.*goblet_vm6kernel4link8dispatch* .text.*goblet_vm6kernel4link9selection*)
    *(.text.*goblet_vm6kernel4link6verify* .text.*goblet_vm2gc8metadata* .text.*goblet_meta5class* .text.*goblet_meta4root*)
    *(.text.*goblet_tools..Tools*Transformer* .text.*transform_new* .text.*goblet_tools6agents6agents* .text.*8recorder6extend*)
  }
} INSERT BEFORE .text;
