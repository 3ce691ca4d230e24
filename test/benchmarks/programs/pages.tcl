# Indexes the manual pages that its arguments match, and turns them into HTML.

oo::class create Page {
    variable title sections current
    constructor {name} {
        set title $name
        set sections [dict create]
        set current NAME
    }
    method read {line} {
        switch -regexp -matchvar parts -- $line {
            {^\.SH\s+"?([^"]*)} { set current [string totitle [lindex $parts 1]] }
            {^['.]} {}
            default { dict lappend sections $current [escape $line] }
        }
    }
    method html {} {
        set text [format {<h1>%s</h1>} $title]
        dict for {heading lines} $sections {
            append text "<h2>$heading</h2><p>[join $lines]</p>\n"
        }
        return $text
    }
}

proc escape {line} {
    set line [string map {& &amp; < &lt; > &gt; {\-} -} $line]
    regsub -all {\\f([BI])([^\\]*)\\f[RP]} $line {<\1>\2</\1>}
}

proc count {line counts} {
    upvar $counts seen
    foreach word [split [string tolower $line] " ,.;()"] {
        if {[string length $word] > 3 && [string is alpha $word]} {
            incr seen($word)
        }
    }
}

foreach path [lsort -dictionary [glob {*}$argv]] {
    set page [Page new [file rootname [file tail $path]]]
    set channel [open $path]
    while {[gets $channel line] >= 0} {
        $page read $line
        count $line words
    }
    close $channel
    set html [$page html]
    $page destroy
    puts "$html[clock format [expr {[string length $html] * 86400}] -gmt 1]"
}
foreach {word times} [lsort -stride 2 -index 1 -integer [lsort -stride 2 [array get words]]] {
    puts [format {%-20s %6.2f} $word [expr {log($times)}]]
}
