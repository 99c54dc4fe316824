/* MARK prints where it stands: a label, its address in the ELF file, and its line. */
#ifndef MARK_H
#define MARK_H

#ifdef __cplusplus
extern "C" {
#endif
void mark(const char *label, int line);
extern volatile int marks;
#ifdef __cplusplus
}
#endif

/* The count prevents a tail call. */
#define MARK(label) (mark(label, __LINE__), marks = marks + 1)

#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE __attribute__((noinline))

#endif
