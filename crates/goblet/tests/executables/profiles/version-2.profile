goblet-profile	2
class	Main
method	java/lang/Object	<init>	()V	12126185559309150191	5224
method	Main	<init>	()V	4155749905489768122	1
method	Main	main	([Ljava/lang/String;)V	5728330475585663309	2999999
ways	8	0	0
ways	35	1	2999997
method	Main$$Lambda+9c1793137e29c65c	<init>	()V	4155749905489768122	1
method	Main	add	(Ljava/util/function/IntUnaryOperator;II)I	1898938079849009693	23999896
ways	1	0	2999985	0
receivers	30	0	Main$$Lambda+9c1793137e29c65c	2999985
receivers	40	0
method	Main$$Lambda+9c1793137e29c65c	applyAsInt	(I)I	9158798781976039767	23999896
method	Main	lambda$main$0	(I)I	11978928309868879187	15
