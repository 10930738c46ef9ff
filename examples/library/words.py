"""Prints the commonest word of its arguments, with the libwords.so of the current folder."""

import ctypes
import sys

words = ctypes.CDLL("./libwords.so")
thread = ctypes.c_void_p()
if words.graal_create_isolate(None, None, ctypes.byref(thread)) != 0:
    sys.exit(1)
for text in sys.argv[1:]:
    words.words_add(thread, text.encode())
word = ctypes.create_string_buffer(100)
count = words.words_top(thread, word, ctypes.c_size_t(len(word)))
if count > 0:
    print(f"{word.value.decode()}: {count}")
words.graal_tear_down_isolate(thread)
