import org.apache.commons.math3.distribution.GammaDistribution;
import org.apache.commons.math3.linear.LUDecomposition;
import org.apache.commons.math3.linear.MatrixUtils;
import org.apache.commons.math3.linear.SingularValueDecomposition;
import org.apache.commons.math3.random.MersenneTwister;
import org.apache.commons.math3.stat.descriptive.DescriptiveStatistics;
import org.apache.commons.math3.transform.DftNormalization;
import org.apache.commons.math3.transform.FastFourierTransformer;
import org.apache.commons.math3.transform.TransformType;

/** Commons Math draws samples, describes and transforms them, and decomposes a matrix. */
final class WarmCommonsMath {
    public static void main(String[] arguments) throws Exception {
        Warm.measure(() -> {
            var distribution = new GammaDistribution(new MersenneTwister(1), 2.5, 1.5);
            double[] samples = distribution.sample(8192);
            var statistics = new DescriptiveStatistics(samples);
            double sum = statistics.getPercentile(95) + statistics.getKurtosis();
            for (int index = 0; index < 1000; index++) sum += distribution.cumulativeProbability(samples[index]);
            sum += new FastFourierTransformer(DftNormalization.STANDARD).transform(samples, TransformType.FORWARD)[3].abs();
            var matrix = MatrixUtils.createRealMatrix(40, 40);
            for (int index = 0; index < 1600; index++) matrix.setEntry(index / 40, index % 40, samples[index]);
            sum += new LUDecomposition(matrix).getSolver().getInverse().multiply(matrix).getTrace();
            return Math.round(1000 * (sum + new SingularValueDecomposition(matrix).getNorm()));
        });
    }
}
