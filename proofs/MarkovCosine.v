(** The norm of an MLP step, and the cosine of two windows. *)

From Twoheads Require Export MarkovWindows.

Definition normed (n : nat) (z : vector) : vector := fun c => z c / Rmax 1e-12 (sqrt (dot n z z)).

Lemma square_nonneg n z : 0 <= dot n z z.
Proof. apply sum_nonneg; intros; apply Rle_0_sqr. Qed.

Lemma square_term n z c : (c < n)%nat -> z c * z c <= dot n z z.
Proof. intros. apply (sum_term n c (fun c => z c * z c)); [easy|intros; apply Rle_0_sqr]. Qed.

Lemma dot_div n u v a b : dot n (fun c => u c / a) (fun c => v c / b) = dot n u v * (/ a * / b).
Proof. unfold dot. rewrite Rmult_comm, <- sum_scale. apply sum_ext; intros; unfold Rdiv; ring. Qed.

Lemma distance n u v : dot n (fun c => u c - v c) (fun c => u c - v c) = dot n u u + dot n v v - 2 * dot n u v.
Proof. unfold dot. induction n; cbn [sum]; lra. Qed.

Lemma normed_ext n z z' c : (forall c, (c < n)%nat -> z c = z' c) -> (c < n)%nat -> normed n z c = normed n z' c.
Proof. intros E C. unfold normed. rewrite E, (dot_ext n z z' z z'); auto. intros. now rewrite E. Qed.

Lemma normed_short n z : dot n (normed n z) (normed n z) <= 1.
Proof.
  unfold normed. rewrite dot_div, <- Rinv_mult. pose proof (sqrt_sqrt _ (square_nonneg n z)).
  generalize (Rmax_l 1e-12 (sqrt (dot n z z))), (Rmax_r 1e-12 (sqrt (dot n z z))), (sqrt_pos (dot n z z)).
  generalize (Rmax 1e-12 (sqrt (dot n z z))). intros m; intros. apply Rle_trans with (1 / 1); [apply div_le; nra|lra].
Qed.

Lemma cosine_le n u v : dot n (normed n u) (normed n v) <= 1.
Proof.
  pose proof (square_nonneg n (fun c => normed n u c - normed n v c)) as D. rewrite distance in D.
  pose proof (normed_short n u). pose proof (normed_short n v). lra.
Qed.

(** The floor of 1e-12 plays no part once some entry is large. *)
Lemma normed_long n z a : (a < n)%nat -> 1 / 10 <= z a -> exists nu,
  z a <= nu /\ nu * nu = dot n z z /\ normed n z = (fun c => z c / nu) /\ dot n (normed n z) (normed n z) = 1.
Proof.
  intros A Z. exists (sqrt (dot n z z)). pose proof (sqrt_sqrt _ (square_nonneg n z)) as E.
  assert (z a <= sqrt (dot n z z)) by (pose proof (square_term n z a A); pose proof (sqrt_pos (dot n z z)); nra).
  unfold normed. rewrite Rmax_right, dot_div by lra. repeat split; auto. rewrite <- E at 1. field. lra.
Qed.

Lemma normed_single n z a c : (a < n)%nat -> 1 / 10 <= z a -> (forall c, (c < n)%nat -> c <> a -> z c = 0) ->
  (c < n)%nat -> normed n z c = e a c.
Proof.
  intros A Z Rest C. destruct (normed_long n z a A Z) as (nu & L & E & -> & _). unfold dot in E.
  rewrite (sum_single n a) in E by (auto; intros; rewrite Rest by easy; ring).
  unfold e. cases; [subst c; replace nu with (z a) by nra; field|rewrite Rest by easy]; lra.
Qed.

(** * The book's lemma on the cosine gap *)

Lemma rises_somewhere n u v : sum n u = sum n v -> (exists c, (c < n)%nat /\ u c <> v c) ->
  exists t, (t < n)%nat /\ u t < v t.
Proof.
  intros E (c & C & Ne). apply NNPP. intros No.
  assert (Le : forall t, (t < n)%nat -> 0 <= u t - v t) by (intros t T; apply Rnot_lt_le; intros L; apply No; exists t; split; [easy|lra]).
  pose proof (sum_term n c (fun t => u t - v t) C Le) as T. rewrite sum_minus in T. specialize (Le c C). lra.
Qed.

Lemma largest n (f : vector) : exists s, (s <= n)%nat /\ forall c, (c <= n)%nat -> f c <= f s.
Proof.
  induction n as [|n (s & L & Top)]; [exists O; split; [easy|intros [|]; [lra|lia]]|].
  destruct (Rle_dec (f (S n)) (f s)); [exists s|exists (S n)]; (split; [lia|]); intros c C;
    (destruct (Nat.eq_dec c (S n)) as [->|]; [|specialize (Top c ltac:(lia))]); lra.
Qed.

(** Lagrange's identity makes each 2 × 2 determinant a lower bound. *)
Lemma determinant n u v s t : (s < n)%nat -> (t < n)%nat ->
  (u s * v t - u t * v s) ^ 2 <= dot n u u * dot n v v - dot n u v ^ 2.
Proof.
  assert (Step : forall n, dot (S n) u u * dot (S n) v v - dot (S n) u v ^ 2
    = dot n u u * dot n v v - dot n u v ^ 2 + Σ (i < n) (u i * v n - u n * v i) ^ 2).
  { intros m. enough (E : forall a b, Σ (i < m) (u i * a - b * v i) ^ 2
                             = a * a * dot m u u + b * b * dot m v v - 2 * a * b * dot m u v)
      by (rewrite E; unfold dot; cbn [sum]; ring).
    intros. unfold dot. induction m; cbn [sum]; [|rewrite IHm]; ring. }
  assert (Rest : forall n, 0 <= Σ (i < n) (u i * v n - u n * v i) ^ 2) by (intros; apply sum_nonneg; intros; apply pow2_ge_0).
  assert (Pos : forall n, 0 <= dot n u u * dot n v v - dot n u v ^ 2).
  { intros m. induction m; [cbn; lra|]. rewrite Step. specialize (Rest m). lra. }
  induction n; [lia|]. intros S T. rewrite Step. specialize (Rest n). specialize (Pos n).
  pose proof (fun m M => sum_term n m (fun i => (u i * v n - u n * v i) ^ 2) M (fun _ _ => pow2_ge_0 _)) as Term.
  destruct (Nat.eq_dec s n) as [->|], (Nat.eq_dec t n) as [->|];
    [|specialize (Term t ltac:(lia))|specialize (Term s ltac:(lia))|specialize (IHn ltac:(lia) ltac:(lia))]; lra.
Qed.

Definition law (n : nat) (u : vector) := (forall c, 0 <= u c) /\ sum n u = 1.

(** They differ, and wherever they do, it is by ε or more. *)
Definition apart (n : nat) (eps : R) (u v : vector) :=
  (exists c, (c < n)%nat /\ u c <> v c) /\ forall c, u c = v c \/ eps <= Rabs (u c - v c).

Lemma apart_sym n eps u v : apart n eps u v -> apart n eps v u.
Proof. intros [(c & ? & ?) A]. split; [eauto|]. intros t. rewrite Rabs_minus_sym. destruct (A t); auto. Qed.

Lemma apart_rises n eps u v : law n u -> law n v -> apart n eps u v -> exists t, (t < n)%nat /\ u t + eps <= v t.
Proof.
  intros [_ U] [_ V] [D A]. destruct (rises_somewhere n u v) as (t & T & L); [lra|easy|].
  exists t. split; [easy|]. destruct (A t) as [|F]; [|rewrite Rabs_left in F]; lra.
Qed.

Lemma sine n eps u v s : 0 < eps -> law n u -> law n v -> apart n eps u v ->
  (s < n)%nat -> (forall c, (c < n)%nat -> u c <= u s /\ v c <= u s) ->
  eps ^ 2 * (dot n u u * dot n v v) <= dot n u u * dot n v v - dot n u v ^ 2.
Proof.
  intros Eps U V A S Top. destruct (apart_rises n eps u v U V A) as (t & T & Rise).
  eapply Rle_trans; [|apply (determinant n u v s t S T)].
  assert (Square : forall w, law n w -> (forall c, (c < n)%nat -> w c <= u s) -> dot n w w <= u s).
  { intros w [P One] W. rewrite <- (Rmult_1_r (u s)), <- One, <- sum_scale. apply sum_le; intros.
    apply Rmult_le_compat_r; auto. }
  apply Rle_trans with ((eps * u s) ^ 2).
  - rewrite Rpow_mult_distr. apply Rmult_le_compat_l; [apply pow2_ge_0|]. cbn. rewrite Rmult_1_r.
    apply Rmult_le_compat; auto using square_nonneg; apply Square; auto; apply Top.
  - apply pow_incr. pose proof (proj1 U s). pose proof (proj1 U t). destruct (Top s S). split; nra.
Qed.

Lemma cosine_apart n eps u v a b : 0 < eps <= 1 -> law n u -> law n v -> apart n eps u v ->
  (a < n)%nat -> 1 / 10 <= u a -> (b < n)%nat -> 1 / 10 <= v b ->
  dot n (normed n u) (normed n v) <= 1 - eps ^ 2 / 2.
Proof.
  intros Eps U V Apart A UA B VB.
  assert (Sine : eps ^ 2 * (dot n u u * dot n v v) <= dot n u u * dot n v v - dot n u v ^ 2).
  { destruct (largest (n - 1) u) as (s & S & TU), (largest (n - 1) v) as (t & T & TV).
    destruct (Rle_dec (v t) (u s)); [apply sine with s|rewrite (Rmult_comm (dot n u u)), (dot_comm n u v); apply sine with t];
      auto using apart_sym; try lra; try lia; intros c C; specialize (TU c ltac:(lia)); specialize (TV c ltac:(lia)); lra. }
  destruct (normed_long n u a A UA) as (nu & ? & EU & -> & _), (normed_long n v b B VB) as (mu & ? & EV & -> & _).
  rewrite dot_div. rewrite <- EU, <- EV in Sine. set (cos := dot n u v * _).
  assert (P : 0 < nu * nu * (mu * mu)) by (repeat apply Rmult_lt_0_compat; lra).
  replace (dot n u v ^ 2) with (cos ^ 2 * (nu * nu * (mu * mu))) in Sine by (unfold cos; field; lra).
  assert (cos ^ 2 <= 1 - eps ^ 2) by (apply (Rmult_le_reg_r _ _ _ P); lra). pose proof (pow2_ge_0 (cos - 1)). lra.
Qed.

(** * A window as a vector *)

Definition win (r : R) (k : nat) (x : sequence) (l : nat) : vector := fun c => avg r k l (fun i => e (x i) c).

Section Window.
  Set Default Proof Using "All".
  Variables (r : R) (k size : nat) (x : sequence).
  Hypotheses (Ratio : 0 < r) (Order : (1 <= k)%nat) (Over : over size x).
  Local Notation win := (win r k x).

  Lemma win_range l c : 0 <= win l c <= 1.
  Proof. apply avg_range; auto. intros. apply indicator_range. Qed.

  Lemma win_law l : law size (win l).
  Proof.
    split; [apply win_range|]. transitivity (avg r k l (fun i => sum size (e (x i)))).
    - generalize size. intros m. induction m as [|m IH]; cbn [sum]; [symmetry; now apply avg_const|].
      rewrite IH, (avg_linear r k Ratio Order l (fun i => _ + _) 1 (fun i => sum m (e (x i))) 1 (fun i => e (x i) m));
        intros; unfold MarkovCosine.win; ring.
    - apply avg_const; auto. intros i _. rewrite (sum_single size (x i)); auto; intros; unfold e; now cases.
  Qed.

  Lemma win_lag l j : (j < k)%nat -> (j <= l)%nat -> r ^ j / mass r k <= win l (x (l - j)%nat).
  Proof.
    intros J L. eapply Rle_trans; [|apply (avg_term r k Ratio Order l j); auto; intros; apply indicator_range].
    unfold e. rewrite Nat.eqb_refl. cbn [indicator]. lra.
  Qed.

  Lemma win_match n i : is_match k x n i = true -> win (i - 1) = win n.
  Proof.
    intros [B E]%is_match_spec. extensionality c. unfold MarkovCosine.win. rewrite !avg_full by (auto; lia).
    f_equal. apply sum_ext; intros j J. rewrite <- E by easy. do 3 f_equal. lia.
  Qed.

  Lemma win_apart least n i : 0 < least -> (k <= i <= n)%nat -> is_match k x n i = false ->
    (forall a, (forall j, digit 3 (a j)) -> (forall j, (j < k)%nat -> a j = 0) \/ least <= Rabs (Σ (j < k) r ^ j * a j)) ->
    apart size (least / mass r k) (win n) (win (i - 1)).
  Proof.
    intros Least I (j & J & Wrong)%no_match Unique; [|lia]. pose proof (mass_ge r k Ratio Order).
    assert (Each : forall c, (forall j, (j < k)%nat -> e (x (n - j)%nat) c - e (x (i - 1 - j)%nat) c = 0) /\ win n c = win (i - 1) c
                             \/ least / mass r k <= Rabs (win n c - win (i - 1) c)).
    { intros c. pose proof (avg_difference r k Ratio Order n (i - 1) (fun i => e (x i) c) ltac:(lia) ltac:(lia)) as D.
      fold (win n c) (win (i - 1) c) in D. cbv beta in D.
      destruct (Unique (fun j => e (x (n - j)%nat) c - e (x (i - 1 - j)%nat) c)) as [Z|Big]; [|left|right].
      - intros l. unfold digit, e, Rabs. destruct (c =? _), (c =? _); cbn [indicator]; destruct Rcase_abs; lra.
      - split; [easy|]. rewrite sum_zero in D; [lra|]. intros. rewrite Z by easy. ring.
      - pose proof (Rinv_0_lt_compat (mass r k) ltac:(lra)). rewrite D. unfold Rdiv.
        rewrite Rabs_mult, (Rabs_pos_eq (/ _)) by lra. apply Rmult_le_compat_r; lra. }
    split; [|intros c; destruct (Each c) as [[]|]; auto]. exists (x (n - j)%nat). split; [easy|].
    destruct (Each (x (n - j)%nat)) as [[Z _]|Big].
    - specialize (Z j J). revert Z. replace (i - 1 - j)%nat with (i - S j)%nat by lia. unfold e. cases. lra.
    - intros E. rewrite Rminus_diag_eq, Rabs_R0 in Big by easy. pose proof (Rdiv_lt_0_compat least (mass r k)). lra.
  Qed.
End Window.
