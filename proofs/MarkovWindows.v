(** Heads that average a window, with weights that change by the ratio r from lag to lag. *)

From Twoheads Require Export MarkovMatching.

Lemma mass_closed r k : (r - 1) * mass r k = r ^ k - 1.
Proof. unfold mass. induction k; cbn [sum pow]; lra. Qed.

Lemma mass_grows r m k : 0 < r -> (m <= k)%nat -> mass r m <= mass r k.
Proof. intros P. unfold mass. induction 1 as [|k]; [|pose proof (pow_lt r k P); cbn [sum]]; lra. Qed.

Lemma mass_ge r k : 0 < r -> (1 <= k)%nat -> 1 <= mass r k.
Proof. intros P K%(mass_grows r); [|easy]. unfold mass at 1 in K. cbn in K. lra. Qed.

(** The average of f over the k positions that end at l, or over as many of them as exist. *)
Definition avg (r : R) (k l : nat) (f : nat -> R) : R :=
  (Σ (j < min k (S l)) r ^ j * f (l - j)%nat) / mass r (min k (S l)).

Section Average.
  Set Default Proof Using "All".
  Variables (r : R) (k : nat).
  Hypotheses (Ratio : 0 < r) (Order : (1 <= k)%nat).
  Local Notation avg := (avg r k).

  Lemma span_pos l : 1 <= mass r (min k (S l)).
  Proof. apply mass_ge; [easy|lia]. Qed.

  Lemma avg_le l f g : (forall i, (i <= l < i + k)%nat -> f i <= g i) -> avg l f <= avg l g.
  Proof.
    intros H. pose proof (span_pos l). apply Rmult_le_compat_r; [left; apply Rinv_0_lt_compat; lra|].
    apply sum_le; intros j J. apply Rmult_le_compat_l; [left; now apply pow_lt|apply H; lia].
  Qed.

  Lemma avg_ext l f g : (forall i, (i <= l < i + k)%nat -> f i = g i) -> avg l f = avg l g.
  Proof. intros H. apply Rle_antisym; apply avg_le; intros i I%H; lra. Qed.

  Lemma avg_linear l f a g b h : (forall i, (i <= l < i + k)%nat -> f i = a * g i + b * h i) ->
    avg l f = a * avg l g + b * avg l h.
  Proof.
    intros ->%avg_ext. unfold MarkovWindows.avg, Rdiv.
    rewrite <- !Rmult_assoc, <- Rmult_plus_distr_r, <- !sum_scale, <- sum_plus. f_equal.
    apply sum_ext; intros; ring.
  Qed.

  Lemma avg_const l a f : (forall i, (i <= l < i + k)%nat -> f i = a) -> avg l f = a.
  Proof.
    intros ->%avg_ext. pose proof (span_pos l). unfold MarkovWindows.avg.
    rewrite (sum_ext _ _ (fun j => a * r ^ j)), sum_scale by (intros; ring).
    change (sum ?m (pow r)) with (mass r m). field. lra.
  Qed.

  Lemma avg_affine l f a b g : (forall i, f i = a + b * g i) -> avg l f = a + b * avg l g.
  Proof.
    intros E. rewrite (avg_linear l f a (fun _ => 1) b g), (avg_const l 1); [ring|easy|].
    intros. rewrite E. ring.
  Qed.

  Lemma avg_range l a b f : (forall i, a <= f i <= b) -> a <= avg l f <= b.
  Proof.
    intros H. rewrite <- (avg_const l a (fun _ => a)), <- (avg_const l b (fun _ => b)) by easy.
    split; apply avg_le; intros; apply H.
  Qed.

  Lemma avg_full l f : (k <= S l)%nat -> avg l f = (Σ (j < k) r ^ j * f (l - j)%nat) / mass r k.
  Proof. intros. unfold MarkovWindows.avg. now rewrite Nat.min_l. Qed.

  (** A short window only gives each of its lags more weight. *)
  Lemma avg_term l j f : (forall i, 0 <= f i) -> (j < k)%nat -> (j <= l)%nat ->
    r ^ j * f (l - j)%nat / mass r k <= avg l f.
  Proof.
    intros F K L. pose proof (span_pos l). pose proof (mass_grows r (min k (S l)) k Ratio ltac:(lia)).
    assert (T : forall j, 0 <= r ^ j * f (l - j)%nat)
      by (intros; apply Rmult_le_pos; [left; now apply pow_lt|easy]).
    apply div_le; try lra. apply Rmult_le_compat; auto; [lra|].
    apply (sum_term _ j (fun j => r ^ j * f (l - j)%nat)); [lia|easy].
  Qed.

  (** The present symbol enters, the others grow older, and the oldest leaves. *)
  Lemma avg_slide n f : (k <= n)%nat ->
    avg n f = r * avg (n - 1) f + (f n - r ^ k * f (n - k)%nat) / mass r k.
  Proof.
    intros K. rewrite !avg_full by lia. pose proof (sum_first k (fun j => r ^ j * f (n - j)%nat)) as E.
    cbv beta in E. rewrite (sum_ext k (fun j => r ^ S j * f (n - S j)%nat) (fun j => r * (r ^ j * f (n - 1 - j)%nat))), sum_scale in E.
    - cbn [sum pow] in E. rewrite Nat.sub_0_r in E. apply (f_equal (Rmult (/ mass r k))) in E. lra.
    - intros j _. replace (n - 1 - j)%nat with (n - S j)%nat by lia. cbn [pow]. ring.
  Qed.

  Lemma avg_difference l l' f : (k <= S l)%nat -> (k <= S l')%nat ->
    avg l f - avg l' f = (Σ (j < k) r ^ j * (f (l - j)%nat - f (l' - j)%nat)) / mass r k.
  Proof.
    intros. rewrite !avg_full, <- Rdiv_minus_distr, <- sum_minus by easy. f_equal. apply sum_ext; intros; ring.
  Qed.

  (** What such a head writes, if the form K gives position i the weight t i. *)
  Lemma attend_avg d one row newest first K V P h t n c :
    (newest <= 1)%nat -> (one < d)%nat -> (row < d)%nat -> h n one = 1 -> (forall i, exp (dot d K (h i)) = t i) ->
    attend d (window one row newest k first r K V P) h n c
    = avg (n - newest) (fun i => t i * (dot d (V c) (h i) + P (n - i)%nat c)) / avg (n - newest) t.
  Proof.
    intros New One Row Const T. set (H := window _ _ _ _ _ _ _ _ _). set (l := (n - newest)%nat).
    assert (Score : forall i, exp (score d H h n i) = exp first * (r ^ (n - i - newest) * t i)).
    { intros i. rewrite <- T, <- (Rpower_pow _ r Ratio). unfold Rpower. rewrite <- !exp_plus. f_equal.
      unfold score, dot at 1. rewrite (sum_single d row); auto; intros; unfold add, times;
        cbn [H window query key key_positions]; read; rewrite read_e, Const by easy;
        unfold scale, e; cases; ring. }
    assert (Visible : forall i, (i <= n)%nat -> visible H n i = (i <=? l) && (l <? i + k)).
    { intros i I. unfold l. destruct (le_lt_dec newest n).
      - rewrite (visible_sees _ _ newest); auto; cbn [H window sees]; now cases.
      - unfold visible. replace (n + 1)%nat with 1%nat by lia. cbn [seq existsb H window sees]. now cases. }
    assert (By_lag : forall f, Σ (i < n + 1) pull d H h n i * f i
                     = exp first * mass r (min k (S l)) * avg l (fun i => t i * f i)).
    { intros f. pose proof (span_pos l).
      transitivity (exp first * (Σ (j < min k (S l)) r ^ j * (t (l - j)%nat * f (l - j)%nat)));
        [|unfold MarkovWindows.avg; field; lra].
      rewrite (sum_prefix (S l)), sum_reverse, (sum_prefix (min k (S l))), <- sum_scale; try lia;
        [apply sum_ext|..]; intros j J; unfold pull; rewrite Visible by lia; cases; try ring.
      rewrite Score. replace (n - (l - j) - newest)%nat with j by lia. ring. }
    assert (Total : pulls d H h n = exp first * mass r (min k (S l)) * avg l t).
    { rewrite (avg_ext l t (fun i => t i * 1)), <- By_lag by (intros; ring). apply sum_ext; intros; ring. }
    pose proof (pulls_pos d H h n) as Pos. rewrite attend_pull, By_lag. rewrite Total in *.
    unfold times. cbn [H window value value_positions]. field. repeat split; intros Z; rewrite Z in Pos; lra.
  Qed.
End Average.
Unset Default Proof Using.

(** * Digits in base b are unique *)

Section Digits.
  Variable b : R.
  Hypothesis Base : 1 <= b.
  Definition digit (a : R) := a = 0 \/ 1 <= Rabs a <= b - 1.

  Lemma carry a t : digit a -> b <= Rabs t -> 1 <= Rabs (t + a).
  Proof. unfold digit, Rabs. repeat destruct Rcase_abs; lra. Qed.

  Lemma rising_digits k : forall a, (forall j, digit (a j)) ->
    (forall j, (j < k)%nat -> a j = 0) \/ 1 <= Rabs (Σ (j < k) b ^ j * a j).
  Proof.
    induction k; intros a A; [left; lia|]. rewrite sum_first, Rplus_comm. cbn [pow].
    rewrite Rmult_1_l, (sum_ext _ _ (fun j => b * (b ^ j * a (S j)))), sum_scale by (intros; ring).
    destruct (IHk (fun j => a (S j))) as [Z|Big]; [easy| |].
    - rewrite sum_zero, Rmult_0_r, Rplus_0_l by (intros; rewrite Z by easy; ring).
      destruct (A O); [left; intros [|j] ?; [easy|apply Z; lia]|now right].
    - right. apply carry; [easy|]. rewrite Rabs_mult, Rabs_pos_eq by lra. nra.
  Qed.

  Lemma falling_digits k a : (forall j, digit (a j)) ->
    (forall j, (j < k)%nat -> a j = 0) \/ (/ b) ^ (k - 1) <= Rabs (Σ (j < k) (/ b) ^ j * a j).
  Proof.
    intros A. destruct k as [|k]; [left; lia|]. replace (S k - 1)%nat with k by lia.
    destruct (rising_digits (S k) (fun j => a (k - j)%nat)) as [Z|Big]; [easy|left|right].
    - intros j J. rewrite <- (Z (k - j)%nat) by lia. f_equal. lia.
    - assert (0 < (/ b) ^ k) by (apply pow_lt, Rinv_0_lt_compat; lra).
      rewrite sum_reverse, (sum_ext _ _ (fun j => (/ b) ^ k * (b ^ j * a (k - j)%nat))), sum_scale.
      + rewrite Rabs_mult, Rabs_pos_eq by lra. nra.
      + intros j J. replace ((/ b) ^ k) with ((/ b) ^ (k - j + j)) by (f_equal; lia).
        rewrite pow_add, (pow_inv b j). field. apply pow_nonzero. lra.
  Qed.
End Digits.

Lemma whole_apart a c : a = c \/ 1 <= Rabs (INR a - INR c).
Proof.
  destruct (lt_eq_lt_dec a c) as [[L|]|L]; [right|now left|right]; apply le_INR in L; rewrite S_INR in L;
    unfold Rabs; destruct Rcase_abs; lra.
Qed.
