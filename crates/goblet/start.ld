/* Puts together the functions that every start runs. A page fault maps the 64 KB around it, so each one that lies alone
   costs a fault and that much resident memory. The patterns match mangled names, and one that is stale costs only speed. */
SECTIONS {
  .text.start : {
    *(.text.main .text.*6goblet11main_status* .text.*goblet_truffle5start* .text.*goblet_jit5start*)
    *(.text.*goblet_launcher5start* .text.*goblet_launcher3map* .text.*goblet_launcher8settings*)
    *(.text.*goblet_image_format6layout* .text.*goblet_launcher9variables* .text.*goblet_jdk3sys2fd*)
    *(.text.*goblet_classpath7archive7Archive* .text.*goblet_classpath7archive9Directory* .text.*JImage8embedded*)
    *(.text.*goblet_heap12generational8allocate* .text.*goblet_heap5range*)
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
    /* What generic code is made for is only in the name of its file. */
    *goblet_jdk*(.text.*FnOnce9call_once* .text.*NativeFn*call_native* .text.*SpecFromIter*)
  }
} INSERT BEFORE .text;
