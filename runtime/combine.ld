/* Joins the runtime's objects into one, with its code in one range that stacks can leave out. */
SECTIONS {
    .text : {
        HIDDEN(ebs_text_start = .);
        *(.text .text.*)
        HIDDEN(ebs_text_end = .);
    }
}
