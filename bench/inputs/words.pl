# words.pl ROUNDS: calls, hashes, regular expressions and sorting.
use strict;
use warnings;

sub fibonacci {
    my ($n) = @_;
    return $n < 2 ? $n : fibonacci($n - 1) + fibonacci($n - 2);
}

for my $round (1 .. $ARGV[0]) {
    my $text = join ' ', map { sprintf '%x', $_ * $_ * $round % 9973 } 1 .. 20000;
    my %seen;
    $seen{$1}++ while $text =~ /\b([0-9a-f]+)\b/g;
    my @words = sort { $seen{$b} <=> $seen{$a} or $a cmp $b } keys %seen;
    print "@words[0 .. 4] ", fibonacci(22), "\n";
}
